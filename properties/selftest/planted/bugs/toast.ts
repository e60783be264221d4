import type { PlantedBug } from '../bug.js';

export const TOAST: readonly PlantedBug[] = [
  {
    name: 'toasts-batch-by-first-row',
    description: 'A batch whose first row is short skips TOAST.',
    file: 'impl/toast/toast.js',
    find: 'if (short === count)',
    replace: 'if (short > 0)',
  },
  {
    name: 'pointer-forgets-compression',
    description: 'The pointer to a compressed value gives its stored size as its plain size.',
    file: 'impl/toast/toaster.js',
    find: "cell.state === 'compressed' ? readWord(payload, 0) : payload.length",
    replace: 'payload.length',
  },
  {
    name: 'copy-of-tuple-shares-chunks',
    description: "A tuple that is loaded as it lies keeps its pointers to its source's TOAST file.",
    file: 'impl/query/scan.js',
    find: 'hasExternal(bytes, tuple) ||',
    replace: '',
  },
  {
    name: 'reuses-value-ids-after-crash',
    description: 'Redo does not advance the counter of TOAST value ids.',
    needs: ['an out-of-line value', 'a crash', 'another in the same table'],
    file: 'impl/storage/recovery.js',
    find: 'store.valueIds.restartAt(decodeValueIds(record))',
    replace: '',
  },
  {
    name: 'truncate-leaks-toast-file',
    description: 'TRUNCATE, DROP and REFRESH leave the old TOAST file behind.',
    file: 'impl/work.js',
    find: 'toast === undefined ? [heap] : [heap, toast]',
    replace: '[heap]',
  },
];
