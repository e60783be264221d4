import { lstatSync, rmSync, statSync, truncateSync } from 'node:fs';
import type { SavedFailure } from '../campaign/failure.js';
import type { RunReport } from '../report/summary.js';
import { type Subject, titleOf } from '../targets/subject.js';
import { reportFile } from './output.js';

export interface ReportFlags {
  readonly junit?: string;
  readonly html?: string;
}

export type WriteReports = (
  report: RunReport,
  subject: Subject,
  failures: readonly SavedFailure[],
) => Promise<void>;

/** Until the reports are written there are none, so that CI never takes an earlier run's for this one's. */
export function reportFiles({ junit, html }: ReportFlags): WriteReports {
  // Both go first, since the probe of either may fail.
  for (const path of [junit, html]) if (path !== undefined) clear(path);
  const writeJunit = junit === undefined ? undefined : probed('--junit', junit);
  const writeHtml = html === undefined ? undefined : probed('--html', html);
  return async (report, subject, failures) => {
    writeJunit?.(
      (await import('../report/junit.js')).junitReport(report, titleOf(subject), failures),
    );
    writeHtml?.(
      await (await import('../report/page/page.js')).htmlReport(report, subject, failures),
    );
  };
}

function probed(flag: string, path: string): (text: string) => void {
  const write = reportFile(flag, path);
  clear(path);
  return write;
}

/** A device, a pipe or a link is the user's own arrangement, and stays. So does a read-only file. */
function clear(path: string): void {
  try {
    if (statSync(path).isFile()) truncateSync(path);
    if (lstatSync(path).isFile()) rmSync(path);
  } catch {
    // Either nothing is there, or only an empty file is left, or the probe refuses the path.
  }
}
