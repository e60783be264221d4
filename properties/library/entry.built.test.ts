import { execFileSync } from 'node:child_process';
import { expect, inject, test } from 'vitest';

const HOOK = `export function resolve(specifier, context, next) {
  if (/^pg($|-)|pglite/.test(specifier)) throw new Error('loaded ' + specifier);
  return next(specifier, context);
}`;

const PROGRAM = `
  import { register } from 'node:module';
  register('data:text/javascript,' + encodeURIComponent(${JSON.stringify(HOOK)}));
  const { checkTarget, createModel } = await import('bulkcheck');
  let model;
  const reset = () => void (model = createModel());
  const target = { name: 'mine', reset, execute: (statement) => model.execute(statement) };
  const { traces } = await checkTarget(target, { capabilities: ['copy'], seed: 's', traces: 2 });
  console.log(traces, await import('pg').catch(String));
`;

test("plain Node imports the package by name and runs a campaign, without PostgreSQL's clients", () => {
  const output = execFileSync(process.execPath, ['--input-type=module', '--eval', PROGRAM], {
    cwd: inject('packageRoot'),
    encoding: 'utf8',
  });
  expect(output).toMatch(/2\S* Error: loaded pg\n$/);
});
