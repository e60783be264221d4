/**
 * The threads that help with loads. They start at the first need and then stay, so that their code
 * stays warm. Nobody waits for one: until it is up, the loader makes the pieces itself.
 */
import { Worker } from 'node:worker_threads';
import type { Recipe } from './recipe.js';

export interface Job {
  readonly job: number;
  readonly pieceBytes: number;
  readonly memory: SharedArrayBuffer;
  readonly recipe: Recipe;
}

const helpers: Worker[] = [];

export function callHelpers(count: number, job: Job): void {
  while (helpers.length < count) helpers.push(start());
  for (const helper of helpers.slice(0, count)) helper.postMessage(job);
}

function start(): Worker {
  const helper = new Worker(new URL('helper.js', import.meta.url), { execArgv: [] });
  helper.unref();
  return helper.on('error', (error) => {
    helpers.splice(helpers.indexOf(helper), 1);
    process.emitWarning(`a helper thread has died, and loads go on without it: ${error.message}`);
  });
}
