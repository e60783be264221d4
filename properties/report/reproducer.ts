import { traceToSql } from '../../traces/sql/write.js';
import type { Counterexample } from '../shrink/shrink.js';
import { VERSION } from '../version.js';
import { describeFinding } from './finding.js';
import { oneLine } from './text.js';

/** A failure's SQL file. Its opening comments hold no line break and never start with `@`. */
export function reproducer({ trace, finding }: Counterexample, targetName: string): string {
  const header = [
    `version:  bulkcheck ${VERSION}`,
    `target:   ${oneLine(targetName)}`,
    ...describeFinding(finding),
  ];
  return `${header.map((line) => `-- ${line}\n`).join('')}\n${traceToSql(trace)}`;
}
