import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';

/**
 * All of the engine's I/O. Paths are relative to the data directory, which is `.`, and use `/`.
 *
 * Nothing is durable until it is synced: `sync` covers a file's bytes and size, and `syncDirectory`
 * covers the names in a directory. A new file needs both.
 *
 * A sync that does not wait is a barrier: no later change reaches the disk before it is done, but a
 * crash may lose it, and all that follows, until the next sync that waits. Its failure may be left to
 * any later call.
 */
export interface Disk {
  /** The directory as the user named it, for messages. */
  readonly location?: string;
  /** On a disk that processes can share: keeps others out until `close`, or throws `InputError`. */
  lock?(): void;
  /** Removes the locks that `lock` found to be left by ended processes. */
  removeStaleLocks?(): void;

  /** The names in a directory, sorted. */
  list(directory: string): string[];
  /** Leaves an existing directory as it is. */
  makeDirectory(path: string): void;
  /** Leaves an existing file as it is. */
  create(path: string): void;
  /** Replaces `to` atomically. Both lie in the same directory. */
  rename(from: string, to: string): void;
  remove(path: string): void;
  syncDirectory(directory: string, waits?: boolean): void;

  size(path: string): number;
  /** A position after which the file has only zeros. Its size will do. */
  zerosFrom(path: string): number;
  /** Fills the chunks in order and returns the bytes read, which are fewer at the end of the file. */
  read(path: string, position: number, chunks: readonly Uint8Array[]): number;
  /** Writes the chunks end to end. A gap before `position` reads as zeros. */
  write(path: string, position: number, chunks: readonly Uint8Array[], mode?: WriteMode): void;
  /** Replaces the contents of a file of under one sector. No crash leaves a mix of old and new. */
  overwrite(path: string, bytes: Uint8Array): void;
  /** Cuts the file short, or extends it with zeros that take no space. */
  resize(path: string, sizeBytes: number): void;
  sync(path: string, waits?: boolean): void;

  /** Lets go of open files, without syncing them, and of the lock. The disk stays usable, unless it has left a failure to a later call. */
  close(): void;
}

/**
 * Unless it `waits`, a write may leave its failure to any later call. `syncedSoon` is only a hint, that
 * a cache would not get to keep the bytes for long.
 */
export type WriteMode = 'waits' | 'syncedSoon';

/** The operating system turned a call down. The message names the file and the cause. */
export class DiskError extends Error {}

/** The call needed room, and the file system, a quota or the limit on a file's size left none. */
export class DiskFullError extends DiskError {}

const NO_ROOM = [constants.errno.ENOSPC, constants.errno.EDQUOT, constants.errno.EFBIG];

/** Node gives the system's errno negated. */
export function errorFor(fault: string, errno: number, cause?: Error): DiskError {
  const [code, reason] = getSystemErrorMap().get(errno) ?? [errno, 'unknown error'];
  const Kind = NO_ROOM.includes(-errno) ? DiskFullError : DiskError;
  return new Kind(`${fault}: ${reason} (${code})`, { cause });
}

/** Stored bytes are wrong in a way that no crash explains. The message names the file. */
export class DamageError extends Error {}

/**
 * A disk that lets no call through once one has failed: each throws the first failure again. A retry
 * would be unsafe, since after a failed fsync the kernel may drop the data and report the next one
 * a success.
 */
export function failStop(disk: Disk): Disk {
  let failure: { readonly error: unknown } | undefined;
  function attempt<T>(call: () => T): T {
    if (failure !== undefined) throw failure.error;
    try {
      return call();
    } catch (error) {
      failure = { error };
      throw error;
    }
  }
  return {
    list: (directory) => attempt(() => disk.list(directory)),
    makeDirectory: (path) => attempt(() => disk.makeDirectory(path)),
    create: (path) => attempt(() => disk.create(path)),
    rename: (from, to) => attempt(() => disk.rename(from, to)),
    remove: (path) => attempt(() => disk.remove(path)),
    syncDirectory: (...args) => attempt(() => disk.syncDirectory(...args)),
    size: (path) => attempt(() => disk.size(path)),
    zerosFrom: (path) => attempt(() => disk.zerosFrom(path)),
    read: (...args) => attempt(() => disk.read(...args)),
    write: (...args) => attempt(() => disk.write(...args)),
    overwrite: (path, bytes) => attempt(() => disk.overwrite(path, bytes)),
    resize: (path, sizeBytes) => attempt(() => disk.resize(path, sizeBytes)),
    sync: (...args) => attempt(() => disk.sync(...args)),
    // Closing stores nothing, so it is always allowed.
    close: () => disk.close(),
  };
}
