import { expect, test } from 'vitest';
import { SimulatedDisk } from './simulated-disk.js';
import { DiskCrashed } from './simulated-faults.js';

function contents(disk: SimulatedDisk): string {
  const bytes = Buffer.alloc(disk.size('a'));
  disk.read('a', 0, [bytes]);
  return bytes.toString();
}

function put(disk: SimulatedDisk, position: number, text: string): void {
  disk.write('a', position, [Buffer.from(text)]);
}

function syncedDisk(): SimulatedDisk {
  const disk = new SimulatedDisk();
  disk.create('a');
  put(disk, 0, '....');
  disk.sync('a');
  disk.syncDirectory('.');
  return disk;
}

test('a stop falls just before its call, and reads do not count', () => {
  const disk = syncedDisk();
  const fault = disk.arm('stop', 2);
  put(disk, 0, 'x');
  expect([contents(disk), fault.struck]).toEqual(['x...', false]);
  expect(() => put(disk, 1, 'y')).toThrow(DiskCrashed);
  expect(() => disk.list('.')).toThrow(DiskCrashed);
  expect(fault.struck).toBe(true);
  expect([contents(disk.copy()), contents(disk.crash())]).toEqual(['x...', '....']);
});

test('a failed write stores a part, and the next one works', () => {
  const disk = syncedDisk();
  disk.arm('error', 1);
  expect(() => put(disk, 0, 'wxyz')).toThrow(/EIO/);
  put(disk, 3, '!');
  expect(contents(disk)).toBe('wx.!');
});

test('after a failed sync, only writing the bytes again makes them durable', () => {
  const failing = syncedDisk();
  put(failing, 0, 'xy');
  failing.arm('error', 1);
  expect(() => failing.sync('a')).toThrow(/EIO/);
  const disk = failing.restart();
  put(disk, 3, '!');
  disk.sync('a');
  expect([contents(disk), contents(disk.imageAfterCrash(1))]).toEqual(['xy.!', '...!']);
  put(disk, 0, 'xy');
  disk.sync('a');
  expect(contents(disk.crash())).toBe('xy.!');
});

test('a full disk refuses whatever needs space until the next process', () => {
  const disk = syncedDisk();
  disk.arm('full', 1);
  disk.sync('a');
  expect(() => disk.create('b')).toThrow(/ENOSPC/);
  expect(() => put(disk, 4, 'xy')).toThrow(/ENOSPC/);
  const next = disk.restart();
  put(next, 5, 'z');
  expect(contents(next)).toBe('....xz');
});

test('a copy loses power as the original would, whatever the original does next', () => {
  const disk = syncedDisk();
  disk.create('b');
  disk.write('b', 0, [Buffer.alloc(20_000, 1)]);
  disk.rename('b', 'a');
  const images = (of: SimulatedDisk) =>
    Array.from({ length: 30 }, (_, seed) => of.imageAfterCrash(seed).digest());
  const [copy, expected] = [disk.copy(), images(disk)];
  disk.sync('a');
  expect(images(copy)).toEqual(expected);
  copy.sync('a');
  expect(images(copy)).toEqual(images(disk));
});

test('a power loss may lose a sync that nobody waits for, but then all that follows it too', () => {
  const disk = new SimulatedDisk();
  for (const path of ['wal', 'page']) disk.create(path);
  disk.syncDirectory('.');
  const sizes = () => {
    const images = Array.from({ length: 60 }, (_, seed) => disk.imageAfterCrash(seed));
    return new Set(images.map((image) => `${image.size('wal')} ${image.size('page')}`));
  };
  disk.write('wal', 0, [Buffer.from('w')]);
  disk.sync('wal', false);
  disk.write('page', 0, [Buffer.from('p')]);
  expect(sizes()).toEqual(new Set(['0 0', '1 0', '1 1']));
  disk.sync('wal');
  expect(sizes()).toEqual(new Set(['1 0', '1 1']));
});
