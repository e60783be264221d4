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

export function reportFiles({ junit, html }: ReportFlags): WriteReports {
  const writeJunit = junit === undefined ? undefined : reportFile('--junit', junit);
  const writeHtml = html === undefined ? undefined : reportFile('--html', html);
  return async (report, subject, failures) => {
    writeJunit?.(
      (await import('../report/junit.js')).junitReport(report, titleOf(subject), failures),
    );
    writeHtml?.(
      await (await import('../report/page/page.js')).htmlReport(report, subject, failures),
    );
  };
}
