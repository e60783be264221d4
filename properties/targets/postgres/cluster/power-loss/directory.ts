/** A real data directory, while its server is down: to read it, to compare it, and to put another in its place. */
// prettier-ignore
import {
  type BigIntStats, chownSync, closeSync, ftruncateSync, mkdirSync, openSync, readFileSync,
  readSync, readdirSync, rmSync, statSync, writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { SimulatedFile } from '../../../../../impl/disk/simulated-file.js';
import { Files, bytesOf } from './files.js';
import { inodeOf } from './journal.js';

/** It names a process, and so belongs to no image. */
export const LOCK_FILE = 'postmaster.pid';

export class DataDirectory {
  /** Each path as it was when it last held what it should. A tablespace's link counts as a directory. */
  private known = new Map<string, BigIntStats>();

  constructor(private readonly root: string) {}

  /** The path of each file, by its inode. */
  get inodes(): [inode: string, path: string][] {
    return [...this.known].map(([path, stats]) => [inodeOf(stats), path]);
  }

  read(): Files {
    const files = new Files();
    this.known = this.list();
    for (const [path, stats] of this.known) {
      if (stats.isDirectory()) {
        files.entries.set(path, 'directory');
        continue;
      }
      const file = new SimulatedFile();
      file.write(0, readFileSync(join(this.root, path)));
      file.sync();
      files.put(path, file);
    }
    return files;
  }

  /** The first path at which it is not these files, byte for byte. */
  differenceFrom(files: Files): string | undefined {
    const { known } = this;
    const found = (this.known = this.list());
    const differs = (path: string): boolean => {
      const [entry, stats, file] = [files.entries.get(path), found.get(path), files.fileAt(path)];
      if (entry === 'stream') return false;
      if (entry === undefined || stats === undefined) return true;
      if (file === undefined) return !stats.isDirectory();
      const old = known.get(path);
      if (old?.ino === stats.ino && old.ctimeNs === stats.ctimeNs) return false;
      return Number(stats.size) !== file.sizeBytes || !holds(join(this.root, path), file);
    };
    return [...new Set([...found.keys(), ...files.entries.keys()])].find(differs);
  }

  /** It must hold `present`, and have been compared with it. Only what differs is written. */
  replace(present: Files, image: Files): void {
    const { root, known } = this;
    const { uid, gid } = statSync(root);
    for (const [path, stats] of known) {
      const isLinked = stats.isFile() && stats.nlink > 1;
      if (image.entries.has(path) && !isLinked) continue;
      rmSync(join(root, path), { recursive: true, force: true });
      known.delete(path);
    }
    for (const [path, entry] of image.entries) {
      const old = known.has(path) ? present.fileAt(path) : undefined;
      const file = image.fileAt(path);
      if (entry === 'stream' || (known.has(path) && file === old)) continue;
      const whole = join(root, path);
      if (file) overwrite(whole, old, file);
      else mkdirSync(whole, { mode: 0o700 });
      if (!known.has(path)) chownSync(whole, uid, gid);
      known.set(path, statSync(whole, { bigint: true }));
    }
  }

  private list(directory = '', found = new Map<string, BigIntStats>()): Map<string, BigIntStats> {
    for (const name of readdirSync(`${this.root}/${directory}`)) {
      const path = directory + name;
      if (path === LOCK_FILE) continue;
      const stats = statSync(`${this.root}/${path}`, { bigint: true });
      found.set(path, stats);
      if (stats.isDirectory()) this.list(`${path}/`, found);
    }
    return found;
  }
}

/** A segment of WAL is compared at each recovery, and new memory for all of it would cost most. */
const [STORED, RECORDED] = [Buffer.alloc(2 ** 18), Buffer.alloc(2 ** 18)];

function holds(path: string, file: SimulatedFile): boolean {
  const descriptor = openSync(path, 'r');
  try {
    for (let position = 0; position < file.sizeBytes; position += STORED.length) {
      const storedBytes = readSync(descriptor, STORED, { position });
      const recordedBytes = file.read(position, RECORDED);
      if (STORED.compare(RECORDED, 0, recordedBytes, 0, storedBytes) !== 0) return false;
    }
    return true;
  } finally {
    closeSync(descriptor);
  }
}

function overwrite(path: string, old: SimulatedFile | undefined, file: SimulatedFile): void {
  const descriptor = openSync(path, old ? 'r+' : 'w', 0o600);
  try {
    ftruncateSync(descriptor, file.sizeBytes);
    for (const { position, length } of file.rangesUnlike(old ?? new SimulatedFile())) {
      writeSync(descriptor, bytesOf(file, position, length), 0, length, position);
    }
  } finally {
    closeSync(descriptor);
  }
}
