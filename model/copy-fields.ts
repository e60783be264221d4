/** Turns one line of COPY's input into values. Lines and fields have one character for each byte. */
import type { CopyFormat } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { checkEncoding } from '../traces/values/characters.js';
import { parseDatum } from '../traces/values/text-form.js';
import type { SqlType } from '../traces/values/type.js';
import type { Row } from '../traces/values/value.js';

export function parseLine(line: string, format: CopyFormat, types: readonly SqlType[]): Row {
  const fields = (format.csv ? csvFields : textFields)(line, format).map((field) => {
    if (field === null) return null;
    // An escape can spell any byte.
    const bytes = Buffer.from(field, 'latin1');
    checkEncoding(bytes, 0, bytes.length);
    return bytes;
  });
  if (fields.length > types.length) throw new SqlError('badCopyFormat');
  return types.map((type, at) => {
    const field = fields[at];
    if (field === undefined) throw new SqlError('badCopyFormat');
    return field === null ? null : parseDatum(type, field, 0, field.length);
  });
}

function textFields(line: string, { delimiterByte, nullText }: CopyFormat): (string | null)[] {
  const fields = [''];
  for (let at = 0; at < line.length; at++) {
    if (line.charCodeAt(at) === delimiterByte) fields.push('');
    else if (line[at] !== '\\') fields[fields.length - 1] += line[at]!;
    // A backslash with nothing after it is dropped.
    else if (++at < line.length) fields[fields.length - 1] += `\\${line[at]}`;
  }
  const rawNull = asBytes(nullText);
  return fields.map((raw) => (raw === rawNull ? null : unescape(raw)));
}

/** A quote may open anywhere in a field. A field with one is never NULL. */
function csvFields(line: string, { delimiterByte, nullText, csv }: CopyFormat): (string | null)[] {
  const { quoteByte, escapeByte } = csv!;
  const fields = [{ text: '', hadQuote: false }];
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    const field = fields.at(-1)!;
    const [byte, next] = [line.charCodeAt(at), line.charCodeAt(at + 1)];
    if (quoted && byte === escapeByte && (next === quoteByte || next === escapeByte)) {
      field.text += line[++at]!;
    } else if (byte === quoteByte) {
      quoted = !quoted;
      field.hadQuote = true;
    } else if (byte === delimiterByte && !quoted) {
      fields.push({ text: '', hadQuote: false });
    } else {
      field.text += line[at]!;
    }
  }
  if (quoted) throw new SqlError('badCopyFormat');
  return fields.map(({ text, hadQuote }) =>
    !hadQuote && text === asBytes(nullText) ? null : text,
  );
}

function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

const CONTROL: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function unescape(raw: string): string {
  if (!raw.includes('\\')) return raw;
  return raw.replace(/\\([0-7]{1,3}|x[\da-fA-F]{1,2}|.)/gs, (_, code: string) => {
    if (/^[0-7]/.test(code)) return String.fromCharCode(parseInt(code, 8) & 0xff);
    if (code.length > 1) return String.fromCharCode(parseInt(code.slice(1), 16));
    return CONTROL[code] ?? code;
  });
}
