/** Plants a bug from outside, in a copy of the build, so that the engine needs no switches. */
import { copyFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface PlantedBug {
  readonly name: string;
  /** Relative to `dist`. */
  readonly file: string;
  /** Text of the compiled JavaScript. */
  readonly find: string;
  readonly replace: string;
}

/** Fills the empty directory `copy` with the built package at `original`, and the bug. */
export function plant(bug: PlantedBug, original: string, copy: string): void {
  const source = withBug(bug, readFileSync(join(original, 'dist', bug.file), 'utf8'));
  cpSync(join(original, 'dist'), join(copy, 'dist'), { recursive: true });
  copyFileSync(join(original, 'package.json'), join(copy, 'package.json'));
  symlinkSync(join(original, 'node_modules'), join(copy, 'node_modules'), 'junction');
  writeFileSync(join(copy, 'dist', bug.file), source);
}

/** A bug that matches nowhere, or somewhere else too, would test something other than its name. */
export function withBug({ name, file, find, replace }: PlantedBug, source: string): string {
  const parts = source.split(find);
  if (parts.length !== 2) {
    throw new Error(`planted bug ${name} matches ${file} ${parts.length - 1} times, not once`);
  }
  return parts.join(replace);
}
