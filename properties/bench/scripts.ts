/** The SQL of each kind of workload. Columns are named c0, c1 and so on, and rows go into `loaded`. */
import type { Column } from './data.js';
import type { Script, Workload } from './workload.js';

type Maker = Workload['script'];

const DROP = 'DROP TABLE loaded;';

function definition(columns: readonly Column[]): string {
  return `(${columns.map(({ type }, at) => `c${at} ${type}`).join(', ')})`;
}

/** Sums every number, truth and length, which takes reading all of each value. */
function digest(columns: readonly Column[]): string {
  const items = columns.map(({ type }, at) => {
    if (type.endsWith('int')) return `sum(c${at})`;
    if (type === 'boolean') return `count(c${at}), sum(c${at}::int)`;
    if (/^(text|name|varchar)/.test(type)) return `sum(length(c${at})), max(c${at})`;
    return `count(c${at}), min(c${at}), max(c${at})`;
  });
  return `SELECT count(*), ${items.join(', ')} FROM loaded;`;
}

function source(columns: readonly Column[], fromFile: string): string[] {
  return [
    `CREATE TABLE source ${definition(columns)};`,
    `COPY source ${fromFile};`,
    'VACUUM source;',
  ];
}

/** Selects the first `width` columns. */
export function createTableAs(columns: readonly Column[], width = columns.length): Maker {
  const selected = columns.slice(0, width);
  const names = selected.map((_, at) => `c${at}`).join(', ');
  return (fromFile) => ({
    setUp: source(columns, fromFile),
    before: '',
    load: `CREATE TABLE loaded AS SELECT ${names} FROM source;`,
    checks: [digest(selected)],
    after: DROP,
  });
}

export function refresh(columns: readonly Column[]): Maker {
  return (fromFile) => ({
    setUp: source(columns, fromFile),
    before: 'CREATE MATERIALIZED VIEW loaded AS SELECT * FROM source WITH NO DATA;',
    load: 'REFRESH MATERIALIZED VIEW loaded;',
    checks: [digest(columns)],
    after: 'DROP MATERIALIZED VIEW loaded;',
  });
}

export function copy(columns: readonly Column[]): Maker {
  return (fromFile): Script => ({
    setUp: [],
    before: `CREATE TABLE loaded ${definition(columns)};`,
    load: `COPY loaded ${fromFile};`,
    checks: [digest(columns)],
    after: DROP,
  });
}

/** Each pair of neighbouring `limits` makes a range partition on the first column. */
export function copyIntoRanges(columns: readonly Column[], limits: readonly string[]): Maker {
  const partitions = limits
    .slice(1)
    .map(
      (to, at) =>
        `CREATE TABLE p${at} PARTITION OF loaded FOR VALUES FROM (${limits[at]}) TO (${to});`,
    );
  const parent = `CREATE TABLE loaded ${definition(columns)} PARTITION BY RANGE (c0);`;
  const outermost = [0, partitions.length - 1];
  return (fromFile) => ({
    ...copy(columns)(fromFile),
    before: ['BEGIN;', parent, ...partitions, 'COMMIT;'].join('\n'),
    checks: [digest(columns), ...outermost.map((at) => `SELECT count(*), max(c0) FROM p${at};`)],
  });
}
