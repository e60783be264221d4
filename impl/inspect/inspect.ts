/**
 * Describes a data directory as the next open would find it, in one pass over the WAL and without
 * changing a byte.
 *
 *   oldest segment        checkpoint              end
 *        |----- count ------->|-- count, outline -->|
 */
import { InputError } from '../../traces/errors.js';
import { DamageError } from '../disk/damage.js';
import type { Disk } from '../disk/disk.js';
import { readSchema } from '../schema.js';
import type { FileId } from '../storage/api.js';
import { readControl } from '../storage/control-file.js';
import { forkPath, MAIN_FORK } from '../storage/pages/fork.js';
import { formatLsn, type Lsn, NO_LSN } from '../wal/lsn.js';
import { readWal, type WalRecord } from '../wal/reader.js';
import { RECORD } from '../wal/record-types.js';
import { Segments, WAL_DIRECTORY } from '../wal/segments.js';
import type { PageCounts } from './heap-outline.js';
import { Outline } from './outline.js';
import { firstRecordIn } from './wal-starts.js';
import { type WalStatistics, WalTally } from './wal-tally.js';

export interface Relation extends PageCounts {
  readonly name: string;
  /** Set for a TOAST file: the table whose values it holds. */
  readonly toastOf?: string;
  /** After a crash it may be short or missing, with its pages only in the WAL. */
  readonly file: string;
}

export interface WalSummary extends WalStatistics {
  readonly directory: string;
  readonly start: string;
  readonly end: string;
  /** Where redo starts. Null before the first checkpoint. */
  readonly checkpoint: string | null;
  /** Where the WAL before `start` breaks off. Recovery needs none of that WAL. */
  readonly breaks: readonly string[];
}

export interface Inspection {
  /** Whether the WAL ends in the checkpoint of a clean shutdown. */
  readonly shutDown: boolean;
  readonly relations: readonly Relation[];
  readonly wal: WalSummary;
}

export function inspect(disk: Disk): Inspection {
  if (!disk.list('.').includes('control')) {
    throw new InputError("not a data directory of bulkcheck's: it has no control file");
  }
  const control = readControl(disk);
  const { checkpoint } = control;
  const segments = new Segments(disk, control.segmentBytes);
  const outline = new Outline(disk, control);
  const breaks: string[] = [];

  let passed = NO_LSN;
  for (const from of entryPoints(segments, checkpoint)) {
    if (from < passed) continue;
    const tally = new WalTally();
    let first: WalRecord | undefined;
    let last: WalRecord | undefined;
    for (last of readWal(segments, from)) {
      first ??= last;
      tally.add(last);
      if (last.start >= checkpoint) outline.redo(last);
    }
    passed = last?.end ?? from;
    if (passed <= checkpoint) {
      breaks.push(formatLsn(passed));
      continue;
    }
    return {
      shutDown: last?.type === RECORD.checkpointShutdown && last.start === checkpoint,
      relations: relationsOf(outline),
      wal: {
        directory: WAL_DIRECTORY,
        start: formatLsn(first?.start ?? from),
        end: formatLsn(passed),
        checkpoint: checkpoint === NO_LSN ? null : formatLsn(checkpoint),
        breaks,
        ...tally.statistics(),
      },
    };
  }
  const path = segments.pathOf(checkpoint);
  throw new DamageError(`${path}: no checkpoint record at ${formatLsn(checkpoint)}`);
}

/** Oldest first, and last of all the one that recovery takes. */
function entryPoints(segments: Segments, checkpoint: Lsn): Lsn[] {
  if (checkpoint === NO_LSN) return [segments.origin];
  const older = segments.list().flatMap((segment) => firstRecordIn(segments, segment) ?? []);
  return [...older.filter((lsn) => lsn < checkpoint), checkpoint];
}

function relationsOf(outline: Outline): Relation[] {
  const stored = (file: FileId): PageCounts & { file: string } => ({
    file: forkPath(file, MAIN_FORK),
    ...outline.heap(file).count(),
  });
  return [...readSchema(outline.entries).files.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(({ name, heap, toast }) => [
      { name, ...stored(heap) },
      ...(toast === undefined
        ? []
        : [{ name: `pg_toast_${heap}`, toastOf: name, ...stored(toast) }]),
    ]);
}
