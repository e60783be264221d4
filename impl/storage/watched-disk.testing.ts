import type { SimulatedDisk } from '../disk/simulated-disk.js';

const CHANGES = [
  'makeDirectory',
  'create',
  'rename',
  'remove',
  'syncDirectory',
  'write',
  'resize',
  'sync',
];

/** The same disk, calling `before` ahead of each change. If that throws, the change is not made. */
export function watched(disk: SimulatedDisk, before: (call: string) => void): SimulatedDisk {
  return new Proxy(disk, {
    get(target, name): unknown {
      if (typeof name === 'string' && CHANGES.includes(name)) before(name);
      return Reflect.get(target, name);
    },
  });
}

/** Stands for SIGKILL: the process stops, and its unsynced writes stay readable. */
export class Killed extends Error {}
