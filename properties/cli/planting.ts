import type { Command } from 'commander';
import type { ExitStatus } from './exit.js';

/** Adds `mutants`, and `--plant` to the commands that run the engine. */
export function addPlanting(_root: Command, _exitWith: (status: ExitStatus) => void): void {}
