/** What `bench` runs, and what the engine is to reach on each. */
import { times } from '../../traces/generate/dice.js';
import type { Settings } from '../../traces/language/settings.js';
import { type Column, ROW_NUMBER, constant, intBelow, prose, sometimesNull } from './data.js';
import {
  type Goal,
  POSTGRES,
  type Variant,
  type Workload,
  copy,
  copyIntoRanges,
  createTableAs,
  refresh,
} from './workload.js';

const MILLION = 1_000_000;
/** Of each workload of wide rows. */
const WIDE_BYTES = 150 * MILLION;

function beats(rival: string, speedUp: number, contender = 'buffered'): Goal {
  return { contender, rival, speedUp };
}

function within(percent: number, rival: string, contender = 'buffered'): Goal {
  return beats(rival, 1 / (1 + percent / 100), contender);
}

function variant(name: string, settings: Settings): Variant {
  return { name, settings };
}

/** A gain over `single` means little if that is slow. PostgreSQL too loads these a row at a time. */
const FAST_SINGLE = beats(POSTGRES, 1, 'single');

function ctas(name: string, what: string, rows: number, columns: Column[]): Workload {
  const title = `CREATE TABLE AS, ${what}`;
  return { name: `ctas-${name}`, title, rows, columns, script: createTableAs(columns), goals: [] };
}

function wide(name: string, what: string, rowBytes: number, columns: Column[]): Workload {
  return {
    ...ctas(name, what, Math.round(WIDE_BYTES / rowBytes), columns),
    published: '0.92x to 1.09x',
    goals: [beats(POSTGRES, 1.3), FAST_SINGLE],
  };
}

const names = (count: number): Column[] => times(count, () => prose(40, 'name'));
const texts = (count: number, bytes: number): Column[] => times(count, () => prose(bytes));
const ints = (count: number): Column[] => times(count, () => intBelow(MILLION));

const ROW_OF_2K = [...ints(8), ...names(31)];

const FROM_TABLES: readonly Workload[] = [
  {
    ...ctas('int', 'one int', 10 * MILLION, [ROW_NUMBER]),
    published: '2.35x',
    goals: [beats(POSTGRES, 5), FAST_SINGLE],
  },
  {
    ...ctas('two-ints', 'two ints', 10 * MILLION, [ROW_NUMBER, ...ints(1)]),
    published: '1.33x; 2.44x with a parallel scan',
    variants: [variant('one thread', { 'bulkcheck.threads': 1 })],
    goals: [beats(POSTGRES, 5), beats('one thread', 1.3), FAST_SINGLE],
  },
  {
    ...ctas('text', 'an int and a 101-byte text', 2 * MILLION, [ROW_NUMBER, prose(101)]),
    published: '1.46x',
    goals: [beats(POSTGRES, 2), FAST_SINGLE],
  },
  {
    ...ctas('mixed', '4 ints and 6 texts', MILLION, [...ints(4), ...texts(6, 32)]),
    published: '1.04x; 1.14x parallel',
    goals: [beats(POSTGRES, 1.5), FAST_SINGLE],
  },
  wide('names', '26 names', 1664, names(26)),
  wide('toast', '26 toasted texts of 90 kB', 26 * 90_000, texts(26, 90_000)),
  wide('2k', 'rows of 2 kB', 2064, ROW_OF_2K),
  {
    ...wide('2k-some', '16 of the 39 columns of rows of 2 kB', 2064, ROW_OF_2K),
    script: createTableAs(ROW_OF_2K, 16),
  },
  wide('9k', 'rows of 9 kB', 9000, [ROW_NUMBER, ...texts(3, 3000)]),
  wide('28k', 'rows of 28 kB', 28_000, [ROW_NUMBER, ...texts(4, 7000)]),
  wide('70k', 'rows of 70 kB', 70_000, [ROW_NUMBER, ...texts(7, 10_000)]),
  {
    name: 'refresh',
    title: 'REFRESH, one int, frozen inline',
    published: 'freezing cost 18 to 30%',
    rows: 10 * MILLION,
    columns: [ROW_NUMBER],
    script: refresh([ROW_NUMBER]),
    variants: [
      variant('not frozen', { 'bulkcheck.refresh_pages': 'ordinary' }),
      variant('separate records', { 'bulkcheck.visibility_records': 'separate' }),
    ],
    goals: [within(3, 'not frozen')],
  },
];

function plainCopy(name: string, what: string, rows: number, columns: Column[]): Workload {
  return { name, title: `COPY, ${what}`, rows, columns, script: copy(columns), goals: [] };
}

const MONTHS = ["'2018-04-01'", "'2018-05-01'", "'2018-06-01'"];

/** `timestamp|1|2|3|4|5` */
function withFiveInts(field: Column['field']): Column[] {
  return [
    { type: 'timestamp', field },
    ...['1', '2', '3', '4', '5'].map((n) => constant('int', n)),
  ];
}

/** In the first or the second of `MONTHS`. */
function dated(isSecond: (row: number, random: () => number) => boolean): Column[] {
  return withFiveInts((row, random) => `2018-0${isSecond(row, random) ? 5 : 4}-26 15:00:00`);
}

function twoRanges(name: string, what: string, columns: Column[]): Workload {
  const plain = plainCopy(name, `two partitions, ${what}`, 2 * MILLION, columns);
  return { ...plain, script: copyIntoRanges(columns, MONTHS) };
}

function pattern(digits: string, publishedTime: number): Workload {
  const columns = dated((row) => digits[row % digits.length] === '2');
  return {
    ...twoRanges(`copy-${digits}`, `pattern ${digits}`, columns),
    published: `${(1 / publishedTime).toFixed(2)}x`,
    variants: [{ name: 'control', settings: {}, script: copy(columns) }],
    goals: [within(3, 'single', 'adaptive'), within(15, 'control'), beats(POSTGRES, 3)],
  };
}

const dayOf = (day: number): string =>
  new Date(Date.UTC(2018, 0, 1 + day)).toISOString().slice(0, 10);
const DAYS = Array.from({ length: 1001 }, (_, day) => dayOf(day));
const SCATTERED = withFiveInts((_, random) => `${DAYS[Math.floor(random() * 1000)]} 15:00:00`);

const two = (limit: number, random: () => number): string =>
  String(1 + Math.floor(random() * limit)).padStart(2, '0');
const date: Column['field'] = (_, random) =>
  `20${two(40, random)}-${two(12, random)}-${two(28, random)}`;
const ASSORTED: Column[] = [
  intBelow(10 ** 13, 'bigint'),
  { type: 'int', field: (_, random) => String(Math.floor(2000 * random()) - 1000) },
  { type: 'text', field: (row, random) => `"${prose(20).field(row, random)}, ""é"""` },
  prose(12, 'varchar(20)'),
  { type: 'boolean', field: (_, random) => (random() < 0.5 ? 'true' : 'false') },
  { type: 'date', field: date },
  { type: 'timestamp', field: (row, random) => `${date(row, random)} 12:${two(59, random)}:00.25` },
  intBelow(30_000, 'smallint'),
];

const FROM_FILES: readonly Workload[] = [
  {
    ...plainCopy('copy-int', 'one int', 10 * MILLION, [ROW_NUMBER]),
    goals: [beats(POSTGRES, 3)],
  },
  plainCopy(
    'copy-control',
    'the same rows as the patterns, into a plain table',
    2 * MILLION,
    dated(() => false),
  ),
  pattern('11111111', 0.71),
  pattern('12222222', 0.81),
  pattern('12221222', 0.92),
  pattern('12211221', 0.94),
  pattern('12212112', 1.005),
  pattern('12121212', 1.005),
  {
    ...plainCopy('copy-1000', '1,000 partitions in random order', 2 * MILLION, SCATTERED),
    script: copyIntoRanges(
      SCATTERED,
      DAYS.map((day) => `'${day}'`),
    ),
    goals: [beats(POSTGRES, 2)],
  },
  {
    ...plainCopy(
      'copy-csv',
      'CSV of eight types, with quotes and NULLs',
      MILLION,
      ASSORTED.map((column) => sometimesNull(column, '')),
    ),
    format: 'csv',
    goals: [beats(POSTGRES, 3)],
  },
];

function batchSweep(name: string, what: string, rows: number, columns: Column[]): Workload {
  const variants = [1, 4, 16, 64, 250, 1000, 4000].map((size) =>
    variant(`batches of ${size}`, {
      'bulkcheck.batch_rows': size,
      'bulkcheck.batch_bytes': 2 ** 24,
    }),
  );
  return { ...ctas(name, what, rows, columns), name: `sweep-batch-${name}`, variants };
}

function runSweep(averageRows: number): Workload {
  let isSecond = false;
  const columns = dated(
    (row, random) => (isSecond = row > 0 && isSecond !== random() < 1 / averageRows),
  );
  const always = { 'bulkcheck.strategy': 'adaptive', 'bulkcheck.recheck_rows': 2 ** 30 } as const;
  return {
    ...twoRanges(`sweep-runs-${averageRows}`, `runs of ${averageRows} rows on average`, columns),
    variants: [variant('always batching', always)],
  };
}

/** Batching must never lose. */
export const WORKLOADS: readonly Workload[] = [...FROM_TABLES, ...FROM_FILES].map((workload) => ({
  ...workload,
  goals: [...workload.goals, within(3, 'single')],
}));

/** These run only when they are named. */
export const SWEEPS: readonly Workload[] = [
  batchSweep('narrow', 'one int', 4 * MILLION, [ROW_NUMBER]),
  batchSweep('wide', '26 names', 100_000, names(26)),
  ...[1, 1.15, 1.3, 1.5, 2, 4].map(runSweep),
];
