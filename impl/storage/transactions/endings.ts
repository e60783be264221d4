/** What a commit or abort record means. A running engine and redo both go through here. */
import type { EntryChanges } from '../api.js';
import type { State } from '../state.js';
import type { Ending } from './records.js';

export function applyCommit(state: State, ending: Ending, changes: EntryChanges): void {
  for (const xid of [ending.xid, ...ending.subxids]) state.status.commit(xid);
  for (const [key, text] of changes) {
    if (text === undefined) state.entries.delete(key);
    else state.entries.set(key, text);
  }
  for (const file of ending.dropped) state.files.drop(file);
}

export function applyAbort(state: State, ending: Ending): void {
  for (const xid of [ending.xid, ...ending.subxids]) state.status.abort(xid);
  for (const file of ending.dropped) state.files.drop(file);
}
