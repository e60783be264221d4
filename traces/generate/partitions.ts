/** Moves that make partitions, and keys that land in a chosen one. */
import { type Limit, type Table, positionOf, tableNamed } from '../binder/catalog.js';
import type { BoundDefinition, RangeLimit } from '../language/definition.js';
import type { Statement } from '../language/operation.js';
import type { SqlType } from '../values/type.js';
import type { Datum, Value } from '../values/value.js';
import { times } from './dice.js';
import type { Draft } from './draft.js';
import { literal } from './syntax.js';
import { cutPoints, datumBetween, randomDatum } from './values.js';

function keyTypes(parent: Table): SqlType[] {
  return parent.partitionBy!.columns.map((name) => parent.columns[positionOf(parent, name)]!.type);
}

function randomBounds(draft: Draft, parent: Table): BoundDefinition[] {
  const { dice, profile } = draft;
  const [first, ...rest] = keyTypes(parent);
  const aroundBufferLimit = profile.limits === 'postgres' && dice.chance(0.04);
  const count = aroundBufferLimit ? dice.near(33) : dice.int(1, 4);
  const cuts = cutPoints(draft, first!, count + 1).map((value): RangeLimit[] => {
    const infinite = dice.chance(0.4) ? dice.pick(['minvalue', 'minvalue', 'maxvalue']) : undefined;
    const others = rest.map((type) => infinite ?? literal(type, randomDatum(draft, type)));
    return [literal(first!, value), ...others];
  });
  if (dice.chance(0.4)) cuts[0]!.fill('minvalue');
  if (dice.chance(0.4)) cuts.at(-1)!.fill('maxvalue');
  const ranges = times(cuts.length - 1, (at): BoundDefinition => {
    return { kind: 'range', from: cuts[at]!, to: cuts[at + 1]! };
  });
  const bounds = ranges.filter((_, at) => at === 0 || dice.chance(0.9));
  if (draft.maybe('defaultPartition', 0.7)) bounds.push({ kind: 'default' });
  return dice.shuffled(bounds);
}

function partition(draft: Draft, parent: Table, bound: BoundDefinition): Statement {
  return { kind: 'createPartition', table: draft.freshName('p'), parent: parent.name, bound };
}

export function addPartitions(draft: Draft, parent: Table): void {
  for (const bound of randomBounds(draft, parent)) draft.add(partition(draft, parent, bound));
}

/** A late partition may overlap another, or claim rows that the default one holds. */
export function addLatePartition(draft: Draft): void {
  const parent = draft.table((table) => table.partitionBy !== undefined);
  if (parent === undefined) return;
  draft.addLikelyToSucceed(() => partition(draft, parent, randomBounds(draft, parent)[0]!));
}

/** Values for the key columns of the leaf's ancestors that should send a row to that leaf. */
export function keyFor(draft: Draft, leaf: Table): Map<string, Value> {
  if (leaf.partitionOf === undefined) return new Map();
  const parent = tableNamed(draft.catalog, leaf.partitionOf.parent);
  const key = keyFor(draft, parent);
  const { bound } = leaf.partitionOf;
  if (bound.kind === 'default') return key;
  const values = keyInRange(draft, keyTypes(parent), bound.from, bound.to);
  parent.partitionBy!.columns.forEach((name, at) => key.set(name, values[at]!));
  return key;
}

function keyInRange(
  draft: Draft,
  types: readonly SqlType[],
  from: readonly Limit[],
  to: readonly Limit[],
): Value[] {
  const finite = (limit: Limit): Datum | undefined =>
    limit.kind === 'value' ? limit.value : undefined;
  const first = datumBetween(draft, types[0]!, finite(from[0]!), finite(to[0]!));
  const onLowerEdge = first === finite(from[0]!);
  return types.map((type, at) => {
    if (at === 0) return first;
    return datumBetween(draft, type, onLowerEdge ? finite(from[at]!) : undefined, undefined);
  });
}
