import { type Memory, memoryOf } from './bytes.js';
import { PAGE_BYTES, RECORD_HEADER_BYTES } from './framing.js';
import type { BlockAddress } from './record-builder.js';
import {
  FILE_NODE_BYTES,
  FORK_MASK,
  HAS_IMAGE,
  MAIN_DATA_LONG,
  MAIN_DATA_SHORT,
  readFileNode,
  SAME_FILE,
  WILL_INIT,
} from './record-layout.js';

export interface PageImage {
  /** The page without its hole. */
  readonly bytes: Buffer;
  readonly holeStart: number;
}

export interface BlockReference extends BlockAddress {
  readonly willInit: boolean;
  readonly image: PageImage | undefined;
  readonly data: Memory;
}

export interface RecordBody {
  readonly blocks: readonly BlockReference[];
  readonly main: Memory;
}

interface BlockHeader extends BlockAddress {
  readonly flags: number;
  readonly dataBytes: number;
  readonly imageBytes: number;
  readonly holeStart: number;
}

/** Takes apart a record whose CRC is right. The parts share its memory. Gives nothing if they do not add up. */
export function decodeBody(record: Memory): RecordBody | undefined {
  try {
    return decodeParts(record);
  } catch (error) {
    // A header runs past the record's end.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function decodeParts({ bytes, view }: Memory): RecordBody | undefined {
  let at = RECORD_HEADER_BYTES;
  const take = (length: number): number => (at += length) - length;
  const slice = (length: number): Buffer => bytes.subarray(take(length), at);

  const headers: BlockHeader[] = [];
  let payloadBytes = 0;
  let mainBytes = 0;
  let file = 0;
  while (at + payloadBytes < bytes.length) {
    const id = view.getUint8(take(1));
    if (id === MAIN_DATA_SHORT || id === MAIN_DATA_LONG) {
      mainBytes = id === MAIN_DATA_SHORT ? view.getUint8(take(1)) : view.getUint32(take(4), true);
      break;
    }
    const flags = view.getUint8(take(1));
    const dataBytes = view.getUint16(take(2), true);
    const imageBytes = flags & HAS_IMAGE ? view.getUint16(take(2), true) : 0;
    // The byte after the hole's offset tells nothing more, as images are never compressed.
    const holeStart = flags & HAS_IMAGE ? view.getUint16(take(3), true) : 0;
    if (!(flags & SAME_FILE)) file = readFileNode(view, take(FILE_NODE_BYTES));
    const block = view.getUint32(take(4), true);
    headers.push({ file, fork: flags & FORK_MASK, block, flags, dataBytes, imageBytes, holeStart });
    payloadBytes += imageBytes + dataBytes;
  }

  const blocks = headers.map((header) => ({
    file: header.file,
    fork: header.fork,
    block: header.block,
    willInit: (header.flags & WILL_INIT) !== 0,
    image:
      header.flags & HAS_IMAGE
        ? { bytes: slice(header.imageBytes), holeStart: header.holeStart }
        : undefined,
    data: memoryOf(slice(header.dataBytes)),
  }));
  const main = memoryOf(slice(mainBytes));
  return at === bytes.length ? { blocks, main } : undefined;
}

/** `page` starts out as zeros. */
export function restoreImage({ bytes, holeStart }: PageImage, page: Buffer): void {
  bytes.copy(page, 0, 0, holeStart);
  bytes.copy(page, holeStart + PAGE_BYTES - bytes.length, holeStart);
}
