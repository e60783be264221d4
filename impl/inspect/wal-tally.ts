/** The arithmetic of `pg_waldump --stats=record`. Padding and WAL page headers count nowhere. */
import type { WalRecord } from '../wal/reader.js';
import { countedType, recordName } from './record-names.js';

export interface Amounts {
  count: number;
  /** Without the page images. */
  recordBytes: number;
  imageBytes: number;
  totalBytes: number;
}

export interface TypeStatistics extends Amounts {
  readonly type: string;
  /** Each amount as a share of that amount over all types. */
  readonly percent: Amounts;
}

export interface WalStatistics {
  readonly records: readonly TypeStatistics[];
  readonly total: Amounts;
}

export class WalTally {
  private readonly byType = new Map<number, Amounts>();

  add(record: WalRecord): void {
    const type = countedType(record.type);
    let amounts = this.byType.get(type);
    if (amounts === undefined) this.byType.set(type, (amounts = amountsOf(() => 0)));
    let imageBytes = 0;
    for (const { image } of record.blocks) imageBytes += image?.bytes.length ?? 0;
    amounts.count++;
    amounts.recordBytes += record.totalBytes - imageBytes;
    amounts.imageBytes += imageBytes;
    amounts.totalBytes += record.totalBytes;
  }

  statistics(): WalStatistics {
    const rows = [...this.byType].sort(([a], [b]) => a - b);
    const total = amountsOf((key) => rows.reduce((sum, [, amounts]) => sum + amounts[key], 0));
    const records = rows.map(([type, amounts]) => ({
      type: recordName(type),
      ...amounts,
      percent: amountsOf((key) => percentOf(amounts[key], total[key])),
    }));
    return { records, total };
  }
}

/** To two decimals. An exact tie, such as 3.125, goes to the even digit as under C's printf. */
export function percentOf(part: number, whole: number): number {
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  const isTie = (percent * 8) % 2 === 1;
  return isTie ? (2 * Math.round(percent * 50)) / 100 : Number(percent.toFixed(2));
}

function amountsOf(amount: (key: keyof Amounts) => number): Amounts {
  return {
    count: amount('count'),
    recordBytes: amount('recordBytes'),
    imageBytes: amount('imageBytes'),
    totalBytes: amount('totalBytes'),
  };
}
