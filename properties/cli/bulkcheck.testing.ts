import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { inject } from 'vitest';

export function mainScript(packageRoot = inject('packageRoot')): string {
  return join(packageRoot, 'dist/properties/cli/main.js');
}

/** Runs the built command line under plain Node. For `*.built.test.ts` only. */
export function bulkcheck(args: string[], packageRoot = inject('packageRoot')) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [mainScript(packageRoot), ...args],
    { encoding: 'utf8', cwd: packageRoot, timeout: 110_000 },
  );
  return { status, stdout, stderr };
}
