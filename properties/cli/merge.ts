import type { MergedFailure } from '../campaign/merge/groups.js';
import { mergeReports } from '../campaign/merge/merge.js';
import { readReport } from '../campaign/merge/read.js';
import { describeSummary } from '../report/summary-text.js';
import { isNews } from '../report/summary.js';
import { counted, oneLine } from '../report/text.js';
import { EXIT, type ExitStatus } from './exit.js';
import { outputFor } from './output.js';

export interface MergeOptions {
  readonly json?: boolean;
}

export function merge(paths: readonly string[], options: MergeOptions): ExitStatus {
  const merged = mergeReports(paths.map(readReport));
  const { seed, version, target, serverVersion, shards, failures, problems } = merged;
  const { say, paint, result } = outputFor(options);
  const plant = merged.flags['--plant'];
  const title = [target, serverVersion ?? [], plant ? `with the planted bug ${plant}` : []]
    .flat()
    .join(' ');
  const present = `${shards.present} of ${counted(shards.count, 'shard')}`;
  say(oneLine(`seed ${seed} (bulkcheck ${version}, target ${title}, ${present})`));
  if (failures.length > 0) say(['', 'Failures:', ...failures.flatMap(linesOf)].join('\n'));
  if (options.json) for (const problem of problems) say(`bulkcheck: ${oneLine(problem)}`);
  else say(describeSummary(merged, paint));
  result(merged);
  // A divergence stands, whatever else is amiss.
  if (failures.some(isNews)) return EXIT.diverges;
  return problems.length > 0 ? EXIT.badInput : EXIT.ok;
}

function linesOf(failure: MergedFailure): string[] {
  const { signature, bug, sightings, firstIndex, sql, report } = failure;
  const excuse = bug === undefined ? 'already in the baseline' : `known: ${bug}`;
  const repeat = failure.reproduces === false ? ' (does not repeat)' : '';
  return [
    `  ${signature}${isNews(failure) ? repeat : ` (${excuse})`}`,
    `    ${counted(sightings, 'sighting')}, first in trace ${firstIndex}`,
    `    ${sql}, saved by the shard of ${report}`,
  ].map(oneLine);
}
