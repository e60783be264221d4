/** A record's resource manager (high byte) and info (low byte), in the order of their bytes on disk. */
export const RECORD = {
  checkpointShutdown: 0x0000,
  checkpointOnline: 0x0010,
  nextOid: 0x0030,
  pageImages: 0x00b0,
  commit: 0x0100,
  abort: 0x0120,
  createStorage: 0x0210,
  prune: 0x0910,
  freezePage: 0x0930,
  visible: 0x0940,
  multiInsert: 0x0950,
  insert: 0x0a00,
  delete: 0x0a10,
  sequence: 0x0f00,
  message: 0x1500,
} as const;

/** On an insert: the page starts out empty. */
export const INIT_PAGE = 0x80;
/** On a commit or abort: lists follow the time. */
export const HAS_INFO = 0x80;

/** The type without the one flag bit that it may carry. In XLOG/FPI that bit is no flag. */
export function baseType(type: number): number {
  return type === RECORD.pageImages ? type : type & ~0x80;
}
