import type { LoadReport } from './report.js';

/** Keys 1, 2 and 3 go to the leaves a, b and c. */
export const PARTITIONS = `
  CREATE TABLE p (k int) PARTITION BY RANGE (k);
  CREATE TABLE a PARTITION OF p FOR VALUES FROM (1) TO (2);
  CREATE TABLE b PARTITION OF p FOR VALUES FROM (2) TO (3);
  CREATE TABLE c PARTITION OF p DEFAULT;`;

/** A trigger, and a function of the same name that runs `body` and then returns NEW. */
export function trigger(name: string, when: string, body = '', each = 'ROW'): string {
  const returned = each === 'ROW' ? 'NEW' : 'NULL';
  return `
    CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN ${body} RETURN ${returned}; END $$;
    CREATE TRIGGER ${name} ${when} FOR EACH ${each} EXECUTE FUNCTION ${name}();\n`;
}

/** For each leaf: its name, its single rows, and its batches. */
export function methodsOf({ leaves }: LoadReport): string[] {
  return leaves.map((leaf) => `${leaf.name} ${leaf.singleRows} [${leaf.batchSizes.join()}]`);
}
