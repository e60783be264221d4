/**
 * Runs one workload on all loaders. They take turns, so that a slow minute hurts them alike.
 *
 *   warm-up: A B C   round 1: B C A   round 2: C A B   …
 */
import { chmodSync, closeSync, fdatasyncSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FileDisk } from '../../impl/disk/file-disk.js';
import { STRATEGIES } from '../../traces/language/settings.js';
import { stringToSql } from '../../traces/sql/quote.js';
import { temporaryDirectory } from '../targets/watchdog.js';
import { writeRows } from './data.js';
import { engineLoader } from './engine.js';
import { type Loader, type Result, type Run, resultOf } from './result.js';
import type { Server } from './server.js';
import type { Variant, Workload } from './workload.js';

export interface Conditions {
  readonly scale: number;
  readonly rounds: number;
  readonly servers: readonly Server[];
  /** Whether the engine runs under this strategy, or in this variant. */
  readonly admits: (name: string) => boolean;
}

/** A loader has loaded other rows than it was given. */
export class WrongRows extends Error {}

export async function measure(workload: Workload, conditions: Conditions): Promise<Result> {
  const { path: directory, remove } = temporaryDirectory('bench');
  const loaders: Loader[] = [];
  try {
    const rows = Math.max(1, Math.round(workload.rows * conditions.scale));
    const fromFile = writeInput(workload, rows, directory);
    for await (const each of loadersFor(workload, conditions, fromFile, directory))
      loaders.push(each);
    return await runRounds(workload, rows, conditions.rounds, loaders, join(directory, 'floor'));
  } finally {
    await Promise.allSettled(loaders.map((loader) => loader.close()));
    remove();
  }
}

/** Returns the end of a COPY statement that reads it. */
function writeInput({ columns, format }: Workload, rows: number, directory: string): string {
  const path = join(directory, 'rows');
  writeRows(path, columns, rows, format === 'csv' ? ',' : '|');
  // A server may run as another user.
  chmodSync(directory, 0o755);
  chmodSync(path, 0o644);
  return `FROM ${stringToSql(path)} (${format === 'csv' ? 'FORMAT csv' : "DELIMITER '|'"})`;
}

async function* loadersFor(
  workload: Workload,
  { servers, admits }: Conditions,
  fromFile: string,
  directory: string,
): AsyncGenerator<Loader> {
  const script = workload.script(fromFile);
  const strategies = STRATEGIES.map((name): Variant => ({
    name,
    settings: { 'bulkcheck.strategy': name },
  }));
  const variants = [...strategies, ...(workload.variants ?? [])].filter(({ name }) => admits(name));
  const data = join(directory, 'data');
  if (variants.length > 0) {
    const setUp = await engineLoader('set-up', data, {}, { before: script.setUp.join('\n') });
    await setUp.run(false).finally(() => setUp.close());
  }
  for (const { name, settings, script: own } of variants) {
    yield engineLoader(name, data, settings, own?.(fromFile) ?? script);
  }
  for (const server of servers) yield server.prepare(script);
}

async function runRounds(
  workload: Workload,
  rows: number,
  rounds: number,
  loaders: readonly Loader[],
  floorPath: string,
): Promise<Result> {
  const runs = new Map(loaders.map((loader): [Loader, Run[]] => [loader, []]));
  const floors: number[] = [];
  const verify = verifier(workload, rows);
  for (let round = 0; round <= rounds; round++) {
    for (let turn = 0; turn < loaders.length; turn++) {
      const loader = loaders[(round + turn) % loaders.length]!;
      const run = await loader.run(round === 0);
      verify(loader, run);
      runs.get(loader)!.push(run);
    }
    const leastWalBytes = Math.min(...[...runs.values()].map((own) => own.at(-1)!.walBytes));
    if (round > 0) floors.push(timeFloor(floorPath, leastWalBytes));
  }
  return resultOf(workload, rows, runs, floors);
}

/** Each check must give what it first gave, on whichever loader, and count the rows of the input. */
export function verifier(
  { name }: Pick<Workload, 'name'>,
  rows: number,
): (loader: Pick<Loader, 'name'>, run: Pick<Run, 'answers'>) => void {
  const first: { by: string; answer: string }[] = [];
  return (loader, { answers }) => {
    const count = answers[0]?.split('|')[0];
    if (count !== String(rows)) {
      throw new WrongRows(`${name}: ${loader.name} has loaded ${count} rows of ${rows}`);
    }
    answers.forEach((answer, at) => {
      const known = (first[at] ??= { by: loader.name, answer });
      if (answer === known.answer) return;
      const both = `${shortened(known.answer)} on ${known.by}, and ${shortened(answer)} on ${loader.name}`;
      throw new WrongRows(`${name}: the loaded rows sum to ${both}`);
    });
  };
}

/** An answer holds a whole value of each text column. */
function shortened(answer: string): string {
  return answer.replace(/([^|]{40})[^|]+/g, '$1…');
}

const BLOCK = Buffer.alloc(2 ** 20, 'floor');

/** The seconds that it takes just to write so many bytes to a new file and sync it, in the quicker of two ways. */
function timeFloor(path: string, bytes: number): number {
  const blocks = Array.from({ length: Math.ceil(bytes / BLOCK.length) }, (_, at) =>
    BLOCK.subarray(0, bytes - at * BLOCK.length),
  );
  const times = [writeBuffered, writeAsEngine].map((write) => {
    const startMs = performance.now();
    write(path, blocks);
    const seconds = (performance.now() - startMs) / 1000;
    rmSync(path);
    return seconds;
  });
  return Math.min(...times);
}

function writeBuffered(path: string, blocks: readonly Buffer[]): void {
  const file = openSync(path, 'wx');
  try {
    for (const block of blocks) writeFileSync(file, block);
    fdatasyncSync(file);
  } finally {
    closeSync(file);
  }
}

function writeAsEngine(path: string, blocks: readonly Buffer[]): void {
  const disk = new FileDisk(dirname(path));
  const name = basename(path);
  try {
    disk.create(name);
    disk.write(name, 0, blocks, 'syncedSoon');
    disk.sync(name);
  } finally {
    disk.close();
  }
}
