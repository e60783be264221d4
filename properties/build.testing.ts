/** Vitest's set-up for `*.built.test.ts`: a fresh build of their own, so none tests a stale one. */
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    /** Holds `package.json`, `dist` and `node_modules`. */
    packageRoot: string;
  }
}

export default function setup(project: TestProject) {
  const { root } = project.config;
  const packageRoot = mkdtempSync(join(tmpdir(), 'bulkcheck-build-'));
  const remove = () => rmSync(packageRoot, { recursive: true });
  const build = () => {
    copyFileSync(join(root, 'package.json'), join(packageRoot, 'package.json'));
    const tsc = join(root, 'node_modules/typescript/bin/tsc');
    // Checking types is most of the compiler's time, and `npm run typecheck` does that.
    const flags = ['--noCheck', '--declaration', 'false', '--outDir', join(packageRoot, 'dist')];
    execFileSync(process.execPath, [tsc, ...flags], { cwd: root, stdio: 'inherit' });
  };

  try {
    symlinkSync(join(root, 'node_modules'), join(packageRoot, 'node_modules'), 'junction');
    build();
  } catch (error) {
    remove();
    throw error;
  }
  project.provide('packageRoot', packageRoot);
  project.onTestsRerun(build);
  return remove;
}
