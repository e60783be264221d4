/** A helper thread. It serves one load after another. */
import { parentPort } from 'node:worker_threads';
import { Board } from './board.js';
import type { Job } from './helpers.js';
import { Maker } from './maker.js';

parentPort!.on('message', ({ job, pieceBytes, memory, recipe }: Job) => {
  const board = new Board(pieceBytes, memory);
  const maker = new Maker(board, recipe);
  for (let slot; (slot = board.awaitClaim(job)) !== undefined;) maker.serve(slot);
});
