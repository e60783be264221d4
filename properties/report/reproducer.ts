/** A failure's SQL file, for a bug report. No comment of ours holds a line break or starts with `@`. */
import { type Operation, WRITER, crashDuring } from '../../traces/language/operation.js';
import type { Settings } from '../../traces/language/settings.js';
import { MODEL_RELEASE } from '../../traces/releases.js';
import { statementToSql, traceToSql } from '../../traces/sql/write.js';
import type { Assessment } from '../campaign/failure.js';
import { isOwnCheck } from '../runner/finding.js';
import type { Counterexample } from '../shrink/shrink.js';
import { heapCheckByHand } from '../targets/postgres/heap-checks.js';
import { restartSettings, sessionSettings } from '../targets/server-settings.js';
import { VERSION } from '../version.js';
import { describeAssessment } from './assessment.js';
import { describeFinding } from './finding.js';
import { ownSteps, ownStepsToSql } from './own-reads.js';
import { oneLine, shellWords } from './text.js';

/** `flags` are those that chose the target, and may name a configuration that the failure needs. */
export function reproducer(
  failure: Counterexample & Assessment,
  targetName: string,
  { flags = [], release }: { readonly flags?: readonly string[]; readonly release?: number } = {},
): string {
  const { trace, finding } = failure;
  const header = [
    `version:  bulkcheck ${VERSION}`,
    `target:   ${targetName}`,
    ...(flags.length > 0 ? [`flags:    ${shellWords(flags)}`] : []),
    ...describeSettings(trace.settings, release),
    ...describeFinding(finding),
    ...describeAssessment(failure),
  ];
  const steps = ownSteps(failure);
  const script = traceToSql(trace, (index) => notesOn(index, failure));
  const ending = steps.length > 0 ? ownStepsToSql(steps) : comments(lastNotes(failure, release));
  return `${comments(header)}\n${script}${ending}`;
}

function comments(lines: readonly string[]): string {
  return lines.map((line) => `-- ${oneLine(line)}\n`).join('');
}

function describeSettings(settings: Settings, release = MODEL_RELEASE): string[] {
  const { wal_level, shared_buffers, wal_skip_threshold } = settings;
  const commands = [
    ...(wal_level === undefined ? [] : restartSettings(settings)),
    ...(shared_buffers === undefined ? [] : [`shared_buffers=${shared_buffers}`]),
    ...sessionSettings(settings, release).filter(
      (setting) => wal_skip_threshold !== undefined || !setting.startsWith('wal_skip_threshold='),
    ),
  ].map((setting) => `  ALTER SYSTEM SET ${setting.replace('=', " = '")}';`);
  const lines =
    commands.length > 0
      ? ['psql skips the @set lines. First run these, and restart the server:', ...commands]
      : ["none of PostgreSQL's is changed by this script"];
  return lines.map((line) => `settings: ${line}`);
}

function notesOn(index: number, { trace: { operations }, finding }: Counterexample): string[] {
  const operation = operations[index]!;
  return [
    ...(crashDuring(operations, index) ? ['The crash below strikes while this runs.'] : []),
    ...byHand(operation),
    ...(index === finding.index && !isOwnCheck(finding) ? ['DIVERGES HERE:'] : []),
  ];
}

function byHand(operation: Operation): string[] {
  if (operation.kind === 'crash') {
    return [
      'By hand: with psql still connected, run pg_ctl restart -m immediate -D DATADIR.',
      'Then go on from here in a new psql session.',
    ];
  }
  if (operation.kind !== 'connection') return [];
  const session =
    operation.id === WRITER ? 'the first psql session' : `psql session ${operation.id + 1}`;
  return [`By hand: go on in ${session}, and leave the others open.`];
}

/** For a check that the language cannot spell, and that `replay` would therefore refuse. */
function lastNotes({ finding }: Counterexample, release = MODEL_RELEASE): string[] {
  const { property, operation, signature } = finding;
  if (property === 'physical') {
    const sql = heapCheckByHand(signature.slice('physical/'.length), release);
    return [
      'DIVERGES HERE, in the check of the storage named above.',
      ...(sql.length > 0 ? ['By hand, with the name from "observed" for RELATION:', ...sql] : []),
    ];
  }
  if (operation?.kind !== 'readSequence') return [];
  return [`DIVERGES HERE. By hand: ${statementToSql(operation)};`];
}
