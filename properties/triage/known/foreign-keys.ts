/** Known bugs of foreign keys, most of them in how one follows partitions that come and go. */
import {
  type Catalog,
  type ForeignKey,
  type Table,
  familyOf,
  lineageOf,
  tableNamed,
} from '../../../traces/binder/catalog.js';
import {
  type HeldKey,
  isSameSet,
  keysReferencing,
  linkedTo,
} from '../../../traces/binder/foreign-keys.js';
import type { Constraint } from '../../../traces/language/definition.js';
import type { Operation } from '../../../traces/language/operation.js';
import {
  type Incident,
  type KnownBug,
  type ServerError,
  raises,
  traceWith,
  until,
} from './known-bug.js';
import { isOrdinaryAnswer, lingering } from './lingering.js';

const LOST_TRIGGERS = {
  sqlstate: 'XX000',
  message: /^could not find ON \w+ (check|action) triggers of foreign key/,
};
const LOST_CONSTRAINT = { sqlstate: 'XX000', message: /^cache lookup failed for constraint \d+$/ };
const UPDATED_TWICE = { sqlstate: 'XX000', message: /^tuple already updated by self$/ };

export const FOREIGN_KEY_BUGS: readonly KnownBug[] = [
  {
    name: 'added-column-skips-foreign-key',
    affects: [{ from: '10.0' }],
    // It takes a column without a DEFAULT of its own for one of NULLs, which need no check.
    predicts({ finding: { operation, expected, observed }, model }) {
      const isMissed =
        expected.kind === 'error' && expected.sqlstate === '23503' && observed.kind === 'done';
      if (operation?.kind !== 'alterTable' || !isMissed) return false;
      const actions = operation.actions.map((action) => {
        if (action.kind !== 'addColumn' || action.column.default) return action;
        const { identity, ofDomain = '' } = action.column;
        const isFilled = identity ?? model.catalog.domains.get(ofDomain)?.default;
        return isFilled
          ? {
              ...action,
              constraints: action.constraints.filter(({ kind }) => kind !== 'foreignKey'),
            }
          : action;
      });
      return model.fork().execute({ ...operation, actions }).outcome.kind === 'done';
    },
  },
  {
    name: 'detach-fails-on-own-key',
    affects: [{ from: '12.0', before: '12.3' }, ...until('15.0', '15.11', '16.7', '17.3')],
    // It takes the parts of the partition's own key for keys that it has inherited.
    predicts(incident) {
      const { operation, expected } = incident.finding;
      if (operation?.kind !== 'detachPartition' || expected.kind === 'error') return false;
      const { catalog } = incident.model;
      const hasParts = (key: ForeignKey): boolean =>
        !key.inherited && tableNamed(catalog, key.table).partitionBy !== undefined;
      const { foreignKeys = [] } = tableNamed(catalog, operation.table);
      return foreignKeys.some(hasParts) && raises(incident, LOST_TRIGGERS, UPDATED_TWICE);
    },
  },
  {
    name: 'self-reference-unchecked-in-partition',
    affects: [
      { from: '12.13', before: '13.0' },
      { from: '13.9', before: '13.21' },
      { from: '14.6', before: '14.18' },
      ...until('15.0', '15.13', '16.9', '17.5'),
    ],
    // A partition that joins gets no triggers as the referenced end of its own table's key.
    ...damagedKey([LOST_TRIGGERS], (kind, catalog, table) => {
      const isOwn = ({ holder }: HeldKey): boolean => lineageOf(catalog, table).includes(holder);
      return kind === 'joins'
        ? keysReferencing(catalog, table).filter(
            (each) => isOwn(each) && each.key.table !== table.name,
          )
        : [];
    }),
  },
  {
    name: 'key-to-partitions-is-left-behind',
    affects: until('12.0', '15.9', '16.5', '17.1'),
    // Its parts for the referenced partitions are neither dropped on ATTACH nor made on DETACH.
    ...damagedKey([LOST_TRIGGERS], (kind, catalog, holder) => {
      const keys = kind === 'leaves' || kind === 'brings' ? (holder.foreignKeys ?? []) : [];
      return keys
        .filter((key) => tableNamed(catalog, key.table).partitionBy)
        .map((key) => ({ holder, key }));
    }),
  },
  {
    name: 'detach-drops-parts-of-key',
    affects: [{ from: '12.0' }],
    // It takes the parts of a key that references the partition itself for those of a key to its parent.
    ...damagedKey([LOST_CONSTRAINT], (kind, catalog, table) =>
      kind === 'leaves'
        ? keysReferencing(catalog, table).filter(
            ({ key }) => key.inherited && key.table === table.name,
          )
        : [],
    ),
  },
];

/** A partition joins its parent or leaves it. One that is attached also brings the keys that it had. */
type KeysDamaged = (
  kind: 'joins' | 'brings' | 'leaves',
  catalog: Catalog,
  partition: Table,
) => HeldKey[];

/** The control is the trace without the damaged keys. */
function damagedKey(
  errors: readonly ServerError[],
  damagedBy: KeysDamaged,
): Pick<KnownBug, 'predicts' | 'control' | 'restsOnControl'> {
  const keysIn = ({ operation, before, after }: Incident['events'][number]): HeldKey[] => {
    if (!('parent' in operation)) return [];
    const [old, now] = [before, after].map(({ catalog }) => catalog.tables.get(operation.table));
    if (operation.kind === 'detachPartition')
      return old?.partitionOf ? damagedBy('leaves', before.catalog, old) : [];
    if (!now?.partitionOf || old?.partitionOf) return [];
    return [
      ...damagedBy('joins', after.catalog, now),
      ...(old ? damagedBy('brings', before.catalog, old) : []),
    ];
  };
  const { predicts } = lingering(
    (event) => {
      const { catalog } = event.after;
      const ends = keysIn(event).flatMap(({ key }) => catalog.tables.get(key.table) ?? []);
      const tables = ends.flatMap((end) => [...familyOf(catalog, end), ...linkedTo(catalog, end)]);
      return ends.length > 0 && { tables: tables.map(({ name }) => name), instead: [] };
    },
    (incident) => isOrdinaryAnswer(incident) || raises(incident, ...errors),
  );
  return {
    predicts,
    restsOnControl: true,
    control(incident) {
      const damaged = incident.events.flatMap(keysIn).map(({ key }) => key);
      return traceWith(incident, ({ operation }) => withoutKeys(operation, damaged));
    },
  };
}

function withoutKeys(operation: Operation, keys: readonly ForeignKey[]): Operation[] {
  const stays = (each: Constraint): boolean =>
    each.kind !== 'foreignKey' ||
    !keys.some(({ table, columns }) => table === each.table && isSameSet(columns, each.columns));
  if (operation.kind === 'createTable')
    return [{ ...operation, constraints: operation.constraints.filter(stays) }];
  if (
    operation.kind === 'setConstraints' &&
    keys.some(({ name }) => operation.names?.includes(name))
  )
    return [];
  if (operation.kind !== 'alterTable') return [operation];
  const actions = operation.actions
    .filter((action) => action.kind !== 'addConstraint' || stays(action.constraint))
    .map((action) =>
      action.kind === 'addColumn'
        ? { ...action, constraints: action.constraints.filter(stays) }
        : action,
    );
  return actions.length > 0 ? [{ ...operation, actions }] : [];
}
