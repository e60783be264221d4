/** The program that `last-resort.ts` starts. */
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { endpointOf } from './endpoint.js';
import { Orders } from './last-resort.js';
import { removeScratch } from './scratch.js';
import { Server } from './server.js';

// A second Ctrl-C must not cut it short.
process.on('SIGINT', () => {});

const orders = await json(process.stdin);
assert(Orders.is(orders));
await removeScratch(new Server(endpointOf(orders.url, process.env), orders.name, orders.timeoutMs));
