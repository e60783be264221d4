import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { BLOCK_BYTES } from './orders.js';
import { SimulatedDisk } from './simulated-disk.js';
import { SLOTS, SLOT_BYTES } from './write-behind.js';

const built = (name: string) =>
  pathToFileURL(join(inject('packageRoot'), 'dist/impl/disk', name)).href;

function scratch(): string {
  const root = mkdtempSync(join(tmpdir(), 'bulkcheck-behind-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  return root;
}

test('large writes, among any other calls, leave the bytes that the simulated disk has', async () => {
  const { FileDisk } = await import(built('file-disk.js'));
  const { writeBehind } = await import(built('write-behind.js'));
  const thread = await vi.waitUntil(writeBehind, { timeout: 60_000 });
  const handedOver = vi.spyOn(thread, 'inSlots');
  const near = (...edges: number[]) =>
    fc
      .tuple(fc.constantFrom(...edges), fc.constantFrom(-1, 0, 0, 1, 700))
      .map(([edge, by]) => Math.max(0, edge + by));
  const step = fc.record({
    kind: fc.oneof(
      fc.constant('write'),
      fc.constantFrom('read', 'resize', 'rename', 'remove', 'barrier'),
    ),
    path: fc.constantFrom('a', 'b'),
    position: near(0, BLOCK_BYTES, 2 ** 18, SLOT_BYTES),
    length: near(100, 2 ** 18, 2 ** 19, SLOT_BYTES, 2 * SLOT_BYTES, (SLOTS + 1) * SLOT_BYTES),
  });
  const root = scratch();
  let runs = 0;
  const property = fc.property(fc.array(step, { minLength: 6, maxLength: 10 }), (steps) => {
    const directory = join(root, `${runs++}`);
    const [real, simulated] = [new FileDisk(directory), new SimulatedDisk()];
    for (const [index, { kind, path, position, length }] of steps.entries()) {
      const [seen, wanted] = [real, simulated].map((disk) => {
        const bytes = Buffer.alloc(length, `step ${index};`);
        disk.create(path);
        const mode = index % 3 > 0 ? 'syncedSoon' : undefined;
        if (kind === 'write')
          disk.write(path, position, [bytes.subarray(0, 33), bytes.subarray(33)], mode);
        if (kind === 'read') disk.read(path, position, [bytes]);
        if (kind === 'resize') disk.resize(path, position);
        if (kind === 'rename') disk.rename(path, path === 'a' ? 'b' : 'a');
        if (kind === 'remove') disk.remove(path);
        if (kind === 'barrier') disk.sync(path, false);
        // The caller may reuse its buffer as soon as a write returns.
        return kind === 'write' ? bytes.fill(0) : bytes;
      });
      expect(seen.equals(wanted)).toBe(true);
    }
    for (const path of simulated.list('.')) {
      const wanted = Buffer.alloc(simulated.size(path));
      simulated.read(path, 0, [wanted]);
      real.sync(path);
      expect(readFileSync(join(directory, path)).equals(wanted)).toBe(true);
    }
    real.close();
    rmSync(directory, { recursive: true });
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
  expect(handedOver.mock.calls.length).toBeGreaterThan(40);
});

test('after a write that fails on the thread, no later call is made, and each sync fails', () => {
  const program = `
    import { readdirSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    const [root, disks, threads] = process.argv.slice(1);
    const { FileDisk } = await import(disks);
    const { writeBehind } = await import(threads);
    while (writeBehind() === undefined) await setTimeout(5);
    const disk = new FileDisk(root);
    disk.create('a');
    // The failure may come to light at any of these.
    try { disk.write('a', 0, [Buffer.alloc(2 ** 21)]); disk.sync('a', false); disk.create('b'); } catch {}
    for (const _ of [1, 2]) try { disk.sync('a'); } catch (error) { console.log(error.message); disk.close(); }
    // More writes than the thread has slots for, none of which it is given.
    for (let left = ${SLOTS + 1}; left > 0; left--) try { disk.write('a', 0, [Buffer.alloc(2 ** 18)]); } catch {}
    console.log(readdirSync(root).join());`;
  const node = [process.execPath, '--input-type=module', '--eval', program];
  const operands = [scratch(), built('file-disk.js'), built('write-behind.js')];
  const run = spawnSync('sh', ['-c', 'ulimit -f 1001 && exec "$@"', 'sh', ...node, ...operands], {
    encoding: 'utf8',
    timeout: 60_000,
  });
  expect(run.stdout, run.stderr).toBe(
    `${'a: cannot write: file too large (EFBIG)\n'.repeat(2)}a\n`,
  );
});
