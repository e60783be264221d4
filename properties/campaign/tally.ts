import type { Trace } from '../../traces/language/trace.js';
import { StateSet } from '../crash/state-set.js';
import type { Result } from '../runner/check.js';
import { EMPTY_DIGEST, combineDigests, digestOf } from '../runner/digest.js';
import { loadsRows } from '../runner/load.js';
import { situationsOf } from '../situations/of-result.js';
import type { Sightings } from '../targets/probe.js';
import type { InsertRecords } from '../targets/target.js';

/** What a campaign has covered. Every field is a sum or a union, so order plays no part. */
export class Tally {
  traces = 0;
  /** Those that ran: neither the runner's own reads, nor what follows a divergence. */
  operations = 0;
  crashes = 0;
  loads = 0;
  successfulLoads = 0;
  crossingLoads = 0;
  /** Stays unset on a target that does not count them. */
  insertRecords: InsertRecords | undefined;
  readonly crashStates = new StateSet();
  readonly freedoms = new Map<string, number>();
  readonly situations = new Map<string, number>();
  /** Traces that ended with no verdict, by cause. */
  readonly unsure = { hazard: 0, freedom: 0 };
  digest = EMPTY_DIGEST;

  add(trace: Trace, result: Result, sightings?: Sightings): void {
    const { steps, unsure, reached } = result;
    const ran = trace.operations.slice(0, reached);
    this.traces++;
    if (unsure) this.unsure[unsure.cause]++;
    this.operations += ran.length;
    this.crashes += ran.filter((operation) => operation.kind === 'crash').length;
    this.loads += ran.filter(loadsRows).length;
    for (const { operation, outcome, freedom } of steps) {
      if (loadsRows(operation) && outcome.kind !== 'error') this.successfulLoads++;
      if (freedom !== undefined) raise(this.freedoms, freedom, 1);
    }
    for (const name of situationsOf(result)) raise(this.situations, name, 1);
    for (const [name, count] of sightings?.situations ?? []) raise(this.situations, name, count);
    this.crossingLoads += sightings?.crossingLoads ?? 0;
    for (const state of sightings?.crashStates ?? []) this.crashStates.add(state);
    if (result.insertRecords) this.addRecords(result.insertRecords);
    this.digest = combineDigests(this.digest, digestOf(trace, result));
  }

  private addRecords(records: InsertRecords): void {
    const totals = (this.insertRecords ??= {});
    for (const [statement, { INSERT, MULTI_INSERT }] of Object.entries(records)) {
      const total = (totals[statement] ??= { INSERT: 0, MULTI_INSERT: 0 });
      total.INSERT += INSERT;
      total.MULTI_INSERT += MULTI_INSERT;
    }
  }
}

function raise(counts: Map<string, number>, name: string, by: number): void {
  counts.set(name, (counts.get(name) ?? 0) + by);
}
