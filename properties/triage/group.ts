/**
 * What a campaign has found, in groups of one bug each. Two failures are one bug if, once shrunk,
 * they have the same symptom and the same ingredients. Only a group's first failure is kept.
 */
import { isDeepStrictEqual } from 'node:util';
import { FEATURE_TABLE, featuresOf } from '../../traces/features.js';
import type { Trace } from '../../traces/language/trace.js';
import { isPlainerForm, isSameSymptom } from '../core/finding.js';
import type { Counterexample } from '../core/run-trace.js';
import type { Subject } from '../targets/subject.js';
import { type Assessment, type Recognised, isExcused, knownBugOf } from './attribute.js';
import { type Reruns, blameOf } from './controls.js';
import { declaredAs, mayBeDeclared } from './declared.js';
import {
  type SaveOptions,
  type SavedFailure,
  type Sightings,
  confirmed,
  firstReruns,
  saveShrunk,
} from './failure.js';
import { slice } from './shrink/slice.js';

type Group = SavedFailure & { readonly sightings: Sightings };

export interface FailuresOptions extends SaveOptions {
  /** The length of a timed campaign, which then also limits shrinking. */
  readonly campaignMs?: number;
  /** Whether the campaign ends at its first failure that is news. */
  readonly endsAtNews?: boolean;
}

export interface Added {
  /** For a repeat, the first sighting. */
  readonly failure: SavedFailure;
  readonly repeats: boolean;
}

/** Enough to tell most failures from each other, and from known bugs. */
const LEAST_SHRINKING_MS = 8000;
const LEAST_GRACE_MS = 2000;

export class Failures {
  readonly saved: Group[] = [];
  private readonly startMs = performance.now();
  private shrinkingMs = 0;
  /** How far the last shrinking went past its limit. A hang takes that long again in each rerun. */
  private overrunMs = 0;

  constructor(
    private readonly subject: Subject,
    private readonly options: FailuresOptions,
  ) {}

  /** `index` is the trace's position in the campaign. */
  async add(original: Counterexample, index = 0): Promise<Added> {
    const { subject, options } = this;
    const firstSeconds = Math.round(this.elapsedMs() / 100) / 10;
    const declared = declaredAs({ ...original, cutShort: true }, subject);
    const listed = declared && this.saved.find(({ knownBug }) => knownBug === declared);
    if (listed) return again(listed);
    const known = await knownBugOf(original, subject, options);
    const seen = known && this.saved.find((group) => isSameKnown(group, known.assessment));
    if (seen) return again(seen);

    const failure = await this.shrink(original, known);
    const group = this.groupOf(failure);
    if (group) {
      // The same trace has the same name, and so has overwritten the group's files.
      if (group.jsonPath === failure.jsonPath) options.store.saveAgain(group);
      else options.store.discard(failure);
      if (failure.cutShort && !isSameBug(group, failure)) group.sightings.presumed++;
      return again(group);
    }
    const sightings = { firstIndex: index, firstSeconds, count: 1, presumed: 0 };
    const { campaignMs = Infinity } = options;
    const isOverdue = this.elapsedMs() + this.overrunMs >= campaignMs + graceMs(campaignMs);
    const isRerun = !isOverdue && !known?.assessment.knownBug;
    const first = { ...(isRerun ? await confirmed(failure, options) : failure), sightings };
    this.saved.push(first);
    return { failure: first, repeats: false };
  }

  /**
   * A known bug of PostgreSQL's is not shrunk, since the manual has a script for it. A failure that
   * resembles a group is shrunk only until it turns out to be that group's bug.
   */
  private async shrink(original: Counterexample, known?: Recognised): Promise<SavedFailure> {
    const { subject, options } = this;
    if (known?.assessment.knownBug)
      return saveShrunk(original, subject, options, { limitMs: 0 }, known);
    const { reruns, keeps } = await firstReruns(original, subject, options, known);
    const alike = this.saved.filter(
      (group) =>
        known === undefined &&
        group.lookalike === undefined &&
        isOnSameControls(group, reruns) &&
        resembles(group, original),
    );
    const beganMs = this.elapsedMs();
    const limits = {
      limitMs: Math.min(options.shrinkLimitMs, this.allowedMs(original, reruns)),
      suffices: (best: Counterexample) =>
        alike.some(
          (group) => isSameBug(group, best) && declaredAs(best, subject) === group.knownBug,
        ),
      keeps,
    };
    const failure = await saveShrunk(original, subject, options, limits, known);
    const tookMs = this.elapsedMs() - beganMs;
    this.shrinkingMs += tookMs;
    this.overrunMs = Math.max(0, tookMs - limits.limitMs);
    return failure;
  }

  private allowedMs(original: Counterexample, reruns: Reruns): number {
    const { subject } = this;
    const { campaignMs = Infinity, endsAtNews } = this.options;
    const knownBug = declaredAs({ ...original, cutShort: true }, subject);
    // To cut such a failure short would turn it into news.
    if (!knownBug && mayBeDeclared(original, subject)) return Infinity;
    const isLast = endsAtNews && !isExcused({ ...blameOf(subject, reruns), knownBug });
    const shareMs = allowanceMs(campaignMs, this.elapsedMs(), this.shrinkingMs);
    // The grace stays free for the rerun on a fresh target.
    return isLast ? Math.max(shareMs, campaignMs - this.elapsedMs()) : shareMs;
  }

  private groupOf(failure: SavedFailure): Group | undefined {
    const peers = this.saved.filter((group) => isSameKnown(group, failure));
    if (failure.knownBug ?? failure.lookalike) return peers[0];
    const sameSide = peers.filter((group) => isOnSameControls(group, failure));
    return (
      sameSide.find((group) => isSameBug(group, failure)) ??
      // With more time, what it has besides that group's ingredients would probably have gone.
      sameSide.find((group) => failure.cutShort && resembles(group, failure))
    );
  }

  private elapsedMs(): number {
    return performance.now() - this.startMs;
  }
}

function again(group: Group): Added {
  group.sightings.count++;
  return { failure: group, repeats: true };
}

function isSameKnown(a: Assessment, b: Assessment): boolean {
  // A control excuses a lookalike that it has too, so that must not stand for one that it lacks.
  const isAlike = a.knownBug !== undefined || a.lookalike === undefined || isOnSameControls(a, b);
  return a.knownBug === b.knownBug && a.lookalike === b.lookalike && isAlike;
}

function isOnSameControls(a: Reruns, b: Reruns): boolean {
  const roles = ['baseline', 'bare'] as const;
  return roles.every((role) => (a[role]?.result === 'same') === (b[role]?.result === 'same'));
}

/** The features and server settings that a trace uses, by the names that tell bugs apart. */
export function ingredientsOf(trace: Trace): string[] {
  const { settings } = trace;
  const features = featuresOf(trace);
  const named = features.flatMap((feature) => FEATURE_TABLE[feature].ingredient ?? []);
  const serverSettings = Object.keys(settings).filter((name) => !name.startsWith('bulkcheck.'));
  const upkeep = trace.operations.flatMap(({ kind }) => (kind === 'afterLoad' ? kind : []));
  return [...new Set([...named, ...serverSettings, ...upkeep, ...ofLastLoad(trace)])].sort();
}

/** On a user's schema, a bug is mostly one table's. */
function ofLastLoad({ schema }: Trace): string[] {
  const load = schema?.loads.at(-1);
  if (load?.kind !== 'copy') return load ? [load.table] : [];
  const format = load.format === 'text' ? [] : [`FORMAT ${load.format}`];
  return [load.table, ...format, ...(load.freeze ? ['FREEZE'] : [])];
}

function isSameBug(first: Counterexample, other: Counterexample): boolean {
  return (
    isSameSymptom(first.finding, other.finding) &&
    isDeepStrictEqual(ingredientsOf(first.trace), ingredientsOf(other.trace))
  );
}

/** Whether a failure could shrink into the first: what it depends on has all of that one's ingredients. */
function resembles(first: Counterexample, { trace, finding }: Counterexample): boolean {
  if (!isPlainerForm(first.finding, finding)) return false;
  const reached = { ...trace, operations: trace.operations.slice(0, finding.index + 2) };
  const present = ingredientsOf({ ...trace, operations: slice({ trace: reached, finding }) });
  return ingredientsOf(first.trace).every((ingredient) => present.includes(ingredient));
}

/**
 * Shrinking has half of a timed campaign, and each failure gets a quarter of what is left of that, or
 * else `LEAST_SHRINKING_MS`. None goes on past the campaign's grace.
 */
export function allowanceMs(campaignMs: number, elapsedMs: number, spentMs: number): number {
  const shareMs = Math.min((campaignMs / 2 - spentMs) / 4, campaignMs - elapsedMs);
  const leftMs = Math.max(0, campaignMs + graceMs(campaignMs) - elapsedMs);
  return Math.min(Math.max(LEAST_SHRINKING_MS, shareMs), leftMs);
}

/** How long after its end a timed campaign may still work on its last failure. */
function graceMs(campaignMs: number): number {
  return Math.max(LEAST_GRACE_MS, Math.min(LEAST_SHRINKING_MS, campaignMs / 20));
}
