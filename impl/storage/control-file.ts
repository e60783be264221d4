/**
 * Everything but the pages, as of the last checkpoint. It is two lines of text, replaced atomically:
 *
 *   bulkcheck data format 2 crc 1a2b3c4d
 *   {"segmentBytes":16777216,"checkpoint":…}
 */
import { crc32c } from '@node-rs/crc32';
import { isLeft } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { InputError } from '../../traces/errors.js';
import { integer, list, where } from '../../traces/language/codec.js';
import { DamageError } from '../disk/damage.js';
import type { Disk } from '../disk/disk.js';
import { NO_LSN } from '../wal/lsn.js';
import { isSegmentSize } from '../wal/segments.js';
import { FIRST_XID, LAST_XID } from './transactions/status.js';

const FORMAT_VERSION = 2;
const CONTROL_PATH = 'control';
const NEXT_CONTROL_PATH = 'control.next';
const FIRST_LINE = /^bulkcheck data format (\d+)(.*)\n/;

/** Where PostgreSQL starts numbering users' objects. */
const FIRST_FILE_ID = 16384;

const Word = integer(0, 2 ** 32 - 1);
const Xid = integer(FIRST_XID, LAST_XID);

const FileState = t.type({
  id: Word,
  creator: Xid,
  logged: t.boolean,
  heapPages: Word,
  mapPages: Word,
  /** A sequence's. */
  lastValue: integer(0, Number.MAX_SAFE_INTEGER),
});
export type FileState = t.TypeOf<typeof FileState>;

const Control = t.type({
  segmentBytes: where(t.number, 'a segment size', isSegmentSize),
  /** Where the checkpoint's record, and with it redo, starts. Zero before the first checkpoint. */
  checkpoint: integer(0, Number.MAX_SAFE_INTEGER),
  nextXid: Xid,
  /** A bitmap by xid, in base 64. */
  committed: t.string,
  nextFileId: Word,
  lastValueId: Word,
  /** Set by a clean shutdown that leaves unlogged files, and cleared before they can change. */
  unloggedIntact: t.boolean,
  files: list(FileState),
  entries: list(t.tuple([t.string, t.string])),
});
export type Control = t.TypeOf<typeof Control>;

/** The control file comes first in a new directory, so one without it has nothing of ours to lose. */
export function readOrCreateControl(disk: Disk, segmentBytes: number): Control {
  const names = disk.list('.');
  if (names.includes(CONTROL_PATH)) return readControl(disk);
  if (names.some((name) => name !== NEXT_CONTROL_PATH)) {
    throw new InputError('the data directory is not empty, and has no control file');
  }
  if (!isSegmentSize(segmentBytes)) throw new RangeError(`${segmentBytes} is no WAL segment size`);
  const control = {
    segmentBytes,
    checkpoint: NO_LSN,
    nextXid: FIRST_XID,
    committed: '',
    nextFileId: FIRST_FILE_ID,
    lastValueId: FIRST_FILE_ID - 1,
    unloggedIntact: false,
    files: [],
    entries: [],
  };
  writeControl(disk, control);
  return control;
}

export function readControl(disk: Disk): Control {
  const bytes = Buffer.alloc(disk.size(CONTROL_PATH));
  disk.read(CONTROL_PATH, 0, [bytes]);
  const text = bytes.toString();
  const [firstLine, version, seal] = FIRST_LINE.exec(text) ?? [];
  if (firstLine === undefined) throw new InputError(`${CONTROL_PATH}: not a file of bulkcheck's`);
  if (Number(version) !== FORMAT_VERSION) {
    throw new InputError(
      `${CONTROL_PATH}: the data format is ${version}, and this version reads ${FORMAT_VERSION}`,
    );
  }
  const json = text.slice(firstLine.length);
  if (seal !== sealOf(json)) throw new DamageError(`${CONTROL_PATH}: fails its checksum`);
  const control = Control.decode(JSON.parse(json));
  if (isLeft(control)) throw new DamageError(`${CONTROL_PATH}: has the wrong fields`);
  return control.right;
}

export function writeControl(disk: Disk, control: Control): void {
  const json = `${JSON.stringify(control)}\n`;
  const bytes = Buffer.from(`bulkcheck data format ${FORMAT_VERSION}${sealOf(json)}\n${json}`);
  disk.create(NEXT_CONTROL_PATH);
  // A crash may have left a longer file of this name.
  disk.resize(NEXT_CONTROL_PATH, 0);
  disk.write(NEXT_CONTROL_PATH, 0, [bytes]);
  disk.sync(NEXT_CONTROL_PATH);
  disk.rename(NEXT_CONTROL_PATH, CONTROL_PATH);
  disk.syncDirectory('.');
}

function sealOf(json: string): string {
  return ` crc ${crc32c(json).toString(16).padStart(8, '0')}`;
}
