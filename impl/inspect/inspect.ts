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
import { CONTROL_PATH, type Control, readControl } from '../storage/control-file.js';
import { DATA_DIRECTORY, forkPath, MAIN_FORK } from '../storage/pages/fork.js';
import { LONG_HEADER_BYTES } from '../wal/framing.js';
import { formatLsn, type Lsn, NO_LSN } from '../wal/lsn.js';
import { readWal, type WalRecord } from '../wal/reader.js';
import { RECORD } from '../wal/record-types.js';
import { Segments, WAL_DIRECTORY } from '../wal/segments.js';
import { examineTail } from '../wal/tail.js';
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
  const control = controlOf(disk);
  const { checkpoint } = control;
  const segments = new Segments(disk, control.segmentBytes);
  const outline = new Outline(disk, control);
  const breaks: string[] = [];

  let end = NO_LSN;
  for (const start of entryPoints(segments, checkpoint)) {
    if (start < end) continue;
    const tally = new WalTally();
    const records = readWal(segments, start);
    let last: WalRecord | undefined;
    let next = records.next();
    for (; !next.done; next = records.next()) {
      last = next.value;
      tally.add(last);
      if (last.start >= checkpoint) outline.redo(last);
    }
    end = last?.end ?? start;
    if (end <= checkpoint) {
      breaks.push(formatLsn(end));
      continue;
    }
    // WAL that recovery would refuse must not pass for an earlier state of the database.
    examineTail(segments, end, next.value);
    return {
      shutDown: last?.type === RECORD.checkpointShutdown && last.start === checkpoint,
      relations: relationsOf(outline),
      wal: {
        directory: WAL_DIRECTORY,
        start: formatLsn(start),
        end: formatLsn(end),
        checkpoint: checkpoint === NO_LSN ? null : formatLsn(checkpoint),
        breaks,
        ...tally.statistics(),
      },
    };
  }
  throw new DamageError(
    checkpoint === NO_LSN
      ? `${segments.placeOf(segments.origin)}: the start of the WAL is missing`
      : `${segments.placeOf(checkpoint)}: no checkpoint record at ${formatLsn(checkpoint)}`,
  );
}

function controlOf(disk: Disk): Control {
  const names = disk.list('.');
  if (!names.includes(CONTROL_PATH)) {
    throw new InputError("not a data directory of bulkcheck's: it has no control file");
  }
  const control = readControl(disk);
  const missing = [DATA_DIRECTORY, WAL_DIRECTORY].find((name) => !names.includes(name));
  if (missing !== undefined) throw new DamageError(`${missing}: the directory is missing`);
  return control;
}

/** Oldest first, and last of all the one that recovery takes. */
function entryPoints(segments: Segments, checkpoint: Lsn): Lsn[] {
  const starts = segments.list().flatMap((segment) => firstRecordIn(segments, segment) ?? []);
  if (checkpoint === NO_LSN)
    return starts.filter((lsn) => lsn === segments.origin + LONG_HEADER_BYTES);
  return [...starts.filter((lsn) => lsn < checkpoint), checkpoint];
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
