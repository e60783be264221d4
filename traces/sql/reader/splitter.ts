/**
 * Cuts a script where psql does. Like psql it works a line at a time and hands over each statement
 * as soon as it ends, so that the caller can take a COPY's data from the lines that follow before
 * the rest of the current line is scanned.
 */
import { isUtf8 } from 'node:buffer';
import { Unsupported } from '../../errors.js';
import { ScriptFault } from './fault.js';
import type { Lines } from './lines.js';

export interface Piece {
  /** A `command` is psql's, without its backslash; a `directive` is ours, without its `-- @`. */
  readonly kind: 'statement' | 'command' | 'directive';
  readonly text: string;
  readonly line: number;
}

/** A whole word is one token, since `$` and `E` inside a word open no quote. */
const TOKEN =
  /[ \t\n\r\f\v]+|--[^\n\r]*|\/\*|[eE]'|\$(?:[a-zA-Z_\x80-\xff][\w\x80-\xff]*)?\$|[a-zA-Z_\x80-\xff][\w$\x80-\xff]*|\\[^\n]*|[^]/y;
const BLANK = /^(?:[ \t\n\r\f\v]|--|\/\*)/;
const OPENER = /^(?:\/\*|[eE]?'|"|\$.*\$)$/;
const DIRECTIVE = /^--[ \t]*@/;

export function* split(lines: Lines): Generator<Piece> {
  const scanner = new Scanner(lines);
  let statement = '';
  let start = 0;
  let depth = 0;
  for (let token = scanner.next(); token !== undefined; token = scanner.next()) {
    const { text, line } = token;
    const aside = asideOf(text, line);
    if (aside !== undefined) {
      if (statement === '') yield aside;
      else throw new ScriptFault(line, insideStatement(aside, start));
    } else if (text === ';' && depth === 0) {
      if (statement !== '') yield piece('statement', statement, start);
      statement = '';
    } else if (statement !== '' || !BLANK.test(text)) {
      if (statement === '') start = line;
      if (text === '(') depth++;
      if (text === ')' && depth > 0) depth--;
      statement += text;
    }
  }
  if (statement !== '') yield piece('statement', statement, start);
}

function asideOf(text: string, line: number): Piece | undefined {
  if (text.startsWith('\\')) return piece('command', text.slice(1), line);
  return DIRECTIVE.test(text) ? piece('directive', text.replace(DIRECTIVE, ''), line) : undefined;
}

function insideStatement({ kind, text }: Piece, start: number): string {
  const name = (kind === 'command' ? '\\' : '@') + text.split(/\s/, 1).join('');
  return new Unsupported(`${name} inside the statement that starts on line ${start}`).message;
}

function piece(kind: Piece['kind'], raw: string, line: number): Piece {
  const bad = raw.split('\n').findIndex((each) => {
    return each.includes('\0') || !isUtf8(Buffer.from(each, 'latin1'));
  });
  if (bad >= 0) throw new ScriptFault(line + bad, 'the text is not UTF-8, or holds a NUL');
  return { kind, text: Buffer.from(raw, 'latin1').toString(), line };
}

/** Tokens, one character a byte. A quoted string or a block comment is one token, however long. */
class Scanner {
  private text = '';
  private at = 0;
  private line = 0;

  constructor(private readonly lines: Lines) {}

  next(): { text: string; line: number } | undefined {
    if (this.at === this.text.length && !this.nextLine()) return undefined;
    const { line } = this;
    const text = this.match(TOKEN)!;
    return { text: OPENER.test(text) ? text + this.restOf(text) : text, line };
  }

  private restOf(opener: string): string {
    const { line } = this;
    const { marks, closer, name } = quotingOf(opener);
    let rest = '';
    for (let depth = 1; depth > 0;) {
      const start = this.at;
      const mark = this.match(marks);
      rest += this.text.slice(start, mark === undefined ? undefined : this.at);
      if (mark === closer) depth--;
      else if (mark === '/*') depth++;
      else if (mark === undefined && !this.nextLine()) {
        throw new ScriptFault(line, `unterminated ${name}`);
      }
    }
    return rest;
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    if (found !== undefined) this.at = pattern.lastIndex;
    return found;
  }

  private nextLine(): boolean {
    this.text = this.lines.take() ?? '';
    this.at = 0;
    this.line = this.lines.number;
    return this.text !== '';
  }
}

/** `marks` finds the closer, and whatever could be mistaken for it. */
function quotingOf(opener: string): { marks: RegExp; closer: string; name: string } {
  switch (opener.toUpperCase()) {
    case '/*':
      return { marks: /\/\*|\*\//g, closer: '*/', name: 'comment' };
    case '"':
      return { marks: /"/g, closer: '"', name: 'quoted name' };
    case "'":
      return { marks: /'/g, closer: "'", name: 'string' };
    case "E'":
      return { marks: /\\[^]|''?/g, closer: "'", name: 'string' };
    default: {
      const marks = new RegExp(opener.replaceAll('$', '\\$'), 'g');
      return { marks, closer: opener, name: 'dollar-quoted string' };
    }
  }
}
