/**
 * What a target must have to run an operation, as far as the operation alone shows. Whether rows
 * or statements are bad depends on the state that they meet, so those features never come up here.
 */
import type {
  Alteration,
  BoundDefinition,
  ColumnDefinition,
  ColumnOptions,
  Constraint,
} from '../language/definition.js';
import { type Operation, type OperationOf, type Statement, WRITER } from '../language/operation.js';
import type { Instruction, TriggerTiming } from '../language/routine.js';
import type { Select } from '../language/select.js';
import { ALL_FEATURES, type Feature } from './features.js';
import { type Needs, ofCondition, ofCopyData, ofNames, ofType, ofValue } from './value-needs.js';

/** In the order of `ALL_FEATURES`. Plain tables, and `SELECT *` from one, need nothing. */
export function featuresNeededBy(operation: Operation | Statement): Feature[] {
  const needed = new Set<unknown>();
  const gather = (needs: Needs): unknown =>
    typeof needs === 'object' ? needs.forEach(gather) : needed.add(needs);
  gather([ofOperation(operation), ofNames(operation)]);
  return ALL_FEATURES.filter((feature) => needed.has(feature));
}

const OF_TIMING: Record<TriggerTiming, Feature> = {
  before: 'beforeTriggers',
  after: 'afterTriggers',
  afterStatement: 'statementTriggers',
  insteadOf: 'views',
};

const OF_OBJECT: Record<OperationOf<'drop'>['object'], Needs> = {
  table: [],
  function: [],
  matview: 'matviews',
  view: 'views',
  index: 'indexes',
};

function ofOperation(operation: Operation | Statement): Needs {
  switch (operation.kind) {
    case 'createTable':
      return [
        ofStorage(operation),
        operation.partitionBy?.strategy,
        operation.columns.map(ofColumn),
        operation.constraints.map(ofConstraint),
      ];
    case 'createPartition':
      return [
        ofStorage(operation),
        ofBound(operation.bound),
        operation.partitionBy && ['nestedPartitions', operation.partitionBy.strategy],
        operation.columns?.map(ofColumnOptions),
        operation.constraints?.map(ofConstraint),
      ];
    case 'attachPartition':
      return ['attach', ofBound(operation.bound)];
    case 'alterTable':
      return [operation.matview && 'matviews', operation.actions.map(ofAlteration)];
    case 'createIndex':
      return ['indexes', operation.unique && 'unique'];
    case 'createView':
      return ['views', ofQuery(operation.query)];
    case 'createFunction':
      return operation.body.kind === 'count'
        ? 'counts'
        : operation.body.instructions.map(ofInstruction);
    case 'createTrigger':
      return OF_TIMING[operation.timing];
    case 'dropTrigger':
      return 'drop';
    case 'drop':
      return ['drop', OF_OBJECT[operation.object]];
    case 'insertValues':
      return [
        'insertValues',
        operation.rows
          .flat()
          .map((item) => (item === 'default' ? 'defaults' : item !== 'new.*' && ofValue(item))),
      ];
    case 'insertSelect':
      return ['insertSelect', ofQuery(operation.query)];
    case 'copy': {
      const { freeze, csv, ...others } = operation.options;
      return [
        ['copy', freeze && 'freeze', csv && 'csv', Object.keys(others).length > 0 && 'copyOptions'],
        operation.where && ['copyWhere', ofCondition(operation.where)],
        operation.data.kind === 'inline' && ofCopyData(operation.data.bytes, csv),
      ];
    }
    case 'createTableAs':
      return [
        operation.form === 'matview' ? 'matviews' : 'ctas',
        ofStorage(operation),
        ofQuery(operation.query),
      ];
    case 'refresh':
      return 'matviews';
    case 'select':
      return !isWholeTable(operation.query) && ['reads', ofQuery(operation.query)];
    case 'readSequence':
      return 'serial';
    case 'delete':
      return ['delete', ofCondition(operation.where)];
    case 'truncate':
    case 'vacuum':
    case 'checkpoint':
      return operation.kind;
    case 'begin':
    case 'commit':
    case 'rollback':
      return 'transactions';
    case 'savepoint':
    case 'release':
    case 'rollbackTo':
      return 'savepoints';
    case 'connection':
      return operation.id !== WRITER && 'readers';
    case 'crash':
      return 'crashes';
    case 'timing':
      return [];
  }
}

function ofStorage({ unlogged, fillfactor }: { unlogged?: true; fillfactor?: number }): Needs {
  return [unlogged && 'unlogged', fillfactor !== undefined && 'fillfactor'];
}

function ofColumn(column: ColumnDefinition): Needs {
  return [
    ofType(column.type),
    ofColumnOptions(column),
    column.serial && 'serial',
    column.collated && 'expressions',
    column.generated && ['generated', ofValue(column.generated)],
  ];
}

function ofColumnOptions(column: ColumnOptions): Needs {
  return [column.notNull && 'notNull', column.default && ['defaults', ofValue(column.default)]];
}

function ofConstraint(constraint: Constraint): Needs {
  return constraint.kind === 'check' ? ['check', ofCondition(constraint.condition)] : 'unique';
}

function ofBound(bound: BoundDefinition): Needs {
  switch (bound.kind) {
    case 'default':
      return 'defaultPartition';
    case 'range':
      return [
        'range',
        [...bound.from, ...bound.to].map((limit) => typeof limit !== 'string' && ofValue(limit)),
      ];
    case 'list':
      return ['list', bound.values.map(ofValue)];
    case 'hash':
      return 'hash';
  }
}

function ofAlteration(action: Alteration): Needs {
  switch (action.kind) {
    case 'addColumn':
      return ['columnHistory', ofColumn(action.column), action.constraints.map(ofConstraint)];
    case 'dropColumn':
      return 'columnHistory';
    case 'addConstraint':
      return ofConstraint(action.constraint);
    case 'setDefault':
      return ['defaults', ofValue(action.value)];
    case 'setNotNull':
      return 'notNull';
    case 'setStorage':
      return 'storage';
    case 'setFillfactor':
      return 'fillfactor';
  }
}

function ofInstruction(instruction: Instruction): Needs {
  switch (instruction.kind) {
    case 'insertValues':
    case 'insertSelect':
      return ofOperation(instruction);
    case 'assign':
      return ofValue(instruction.value);
    case 'if':
      return [
        ofCondition(instruction.condition),
        [...instruction.ifTrue, ...instruction.ifFalse].map(ofInstruction),
      ];
    case 'raise':
      return instruction.args.map(ofValue);
    case 'return':
      return [];
  }
}

function ofQuery({ items, from, where, orderBy = [] }: Select): Needs {
  return [
    items.map((item) => item.kind === 'expression' && ofValue(item.value)),
    from?.kind === 'series' && ['expressions', [from.start, from.stop, from.step].map(ofValue)],
    ofCondition(where),
    orderBy.map(({ key }) => ofValue(key)),
  ];
}

/** The read with which the runner checks any target. */
function isWholeTable({ items, from, where, orderBy }: Select): boolean {
  const isStar = items.length === 1 && items[0]!.kind === 'star';
  return isStar && from?.kind === 'table' && !where && !orderBy;
}
