/** A scan is cut into runs of one leaf's pages. The loader reads them, and decides what is visible. */
import type { Table } from '../../../traces/binder/catalog.js';
import { NO_DATABASE } from '../../../traces/expressions/compile.js';
import { type Statement, queryOver, scannedPositions } from '../../query/query.js';
import { type LeafPages, TableScan } from '../../query/scan.js';
import type { RowSource } from '../../query/source.js';
import type { HeapScan } from '../../storage/heap/scan.js';
import * as layout from '../../storage/heap/heap-page.js';
import { isSoundCopy } from '../../storage/pages/checksum.js';
import type { ToastReader } from '../../tuple/varlena.js';
import { PAGE_BYTES } from '../../wal/framing.js';
import { FIGURE, type Slot } from './ring.js';
import { type Cutter, type PieceReader, type ScanInput, decline } from './spec.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { UNUSED, lineCount, linePointer, tupleLength, tupleOffset } = layout;

export class ScanCutter implements Cutter {
  private leaf = -1;
  private scan: HeapScan | undefined = undefined;

  constructor(
    private readonly input: ScanInput,
    private readonly statement: Statement,
    private readonly pieceBytes: number,
  ) {}

  cut(slot: Slot): boolean {
    while (this.scan === undefined || !this.fill(slot, this.scan)) {
      const leaf = this.input.leaves[this.leaf + 1];
      if (leaf === undefined) return false;
      this.leaf++;
      this.scan = this.statement.scan(leaf);
    }
    return true;
  }

  accept(): boolean {
    return true;
  }

  /** The statement's snapshot shows the same tuples as it did, whatever has been written since. */
  reread(slot: Slot): RowSource {
    const { input, statement } = this;
    const pages = statement.pagesOf(leafOf(input, slot));
    const first = slot.figures[FIGURE.firstBlock]!;
    pages.scan.confine(first, first + slot.figures[FIGURE.inputBytes]! / PAGE_BYTES - 1);
    const scan = new TableScan(input.table, scannedPositions(input.query), [pages].values());
    return queryOver(scan, input.query, statement);
  }

  close(): void {}

  private fill(slot: Slot, scan: HeapScan): boolean {
    const { input, figures } = slot;
    figures[FIGURE.leaf] = this.leaf;
    figures[FIGURE.firstBlock] = scan.block + 1;
    const pages = scan.copyNextPages(
      input.subarray(0, Math.ceil(this.pieceBytes / PAGE_BYTES) * PAGE_BYTES),
    );
    figures[FIGURE.inputBytes] = pages * PAGE_BYTES;
    return pages > 0;
  }
}

const NO_TOAST: ToastReader = { fetch: decline, placeOf: () => undefined };

export class ScanPieceReader implements PieceReader {
  readonly rows: RowSource;
  private waiting: LeafPages[] = [];
  private readonly offsets: Int32Array;
  private readonly lengths: Int32Array;

  constructor(
    private readonly input: ScanInput,
    pieceBytes: number,
  ) {
    this.offsets = new Int32Array(Math.ceil(pieceBytes / PAGE_BYTES) * layout.MAX_TUPLES_PER_PAGE);
    this.lengths = new Int32Array(this.offsets.length);
    const next = (): IteratorResult<LeafPages> => this.waiting.splice(0).values().next();
    const scan = new TableScan(input.table, scannedPositions(input.query), { next });
    this.rows = queryOver(scan, input.query, NO_DATABASE);
  }

  start(slot: Slot): void {
    const { input: bytes, figures } = slot;
    const { offsets, lengths } = this;
    let count = 0;
    for (let at = 0; at < figures[FIGURE.inputBytes]!; at += PAGE_BYTES) {
      const page = new DataView(bytes.buffer, bytes.byteOffset + at, PAGE_BYTES);
      if (!isSoundCopy(page, figures[FIGURE.firstBlock]! + at / PAGE_BYTES)) decline();
      for (let line = 1, lines = lineCount(page); line <= lines; line++) {
        const pointer = linePointer(page, line);
        if (pointer === UNUSED) continue;
        offsets[count] = at + tupleOffset(pointer);
        lengths[count++] = tupleLength(pointer);
      }
    }
    let turns = 1;
    const scan = { bytes, offsets, lengths, count, nextPage: (): boolean => turns-- > 0 };
    const leaf = leafOf(this.input, slot);
    this.waiting = [{ leaf, layout: leaf, scan, toast: NO_TOAST }];
  }

  finish(): boolean {
    return true;
  }
}

function leafOf({ leaves }: ScanInput, { figures }: Slot): Table {
  return leaves[figures[FIGURE.leaf]!]!;
}
