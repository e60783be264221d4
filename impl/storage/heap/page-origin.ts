/** Where a scan's private page came from, so that an error in a value far downstream can name it. */
import type { FileId, HeapScan, TupleId } from '../api.js';
import { forkPath, MAIN_FORK } from '../pages/fork.js';
import { blockOf } from './heap-page.js';

const scans = new WeakMap<Buffer, { readonly file: FileId; readonly scan: HeapScan }>();

export function registerScan(file: FileId, scan: HeapScan): void {
  scans.set(scan.bytes, { file, scan });
}

/** Undefined unless `bytes` are a scan's. */
export function placeOfPage(bytes: Buffer): string | undefined {
  const origin = scans.get(bytes);
  return origin && placeOfTuple(origin.file, origin.scan.tupleId(0));
}

export function placeOfTuple(file: FileId, id: TupleId | undefined): string {
  const path = forkPath(file, MAIN_FORK);
  return id === undefined ? path : `${path}: block ${blockOf(id)}`;
}
