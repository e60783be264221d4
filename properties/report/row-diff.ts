import type { TextRow } from '../../traces/language/outcome.js';
import type { Finding } from '../runner/finding.js';
import { rowDifference } from '../runner/row-difference.js';
import { number } from './text.js';

export interface DiffLine {
  /** `-` is only expected and `+` only observed. Where just the order is wrong, all are blank. */
  readonly sign: '-' | '+' | ' ';
  /** A row as a JSON array, which tells NULL from the empty string, or how many more there are. */
  readonly text: string;
}

/** Lists at most `limit` rows of each sign. */
export function rowDiffOf({ expected, observed }: Finding, limit: number): DiffLine[] {
  if (expected.kind !== 'rows' || observed.kind !== 'rows') return [];
  const listed = (sign: DiffLine['sign'], rows: readonly TextRow[]): DiffLine[] => {
    const texts = rows.slice(0, limit).map((row) => JSON.stringify(row));
    if (rows.length > limit) texts.push(`and ${number(rows.length - limit)} more`);
    return texts.map((text) => ({ sign, text }));
  };
  const { missing, extra } = rowDifference(expected.rows, observed.rows);
  if (missing.length + extra.length === 0) return listed(' ', observed.rows);
  return [...listed('-', missing), ...listed('+', extra)];
}
