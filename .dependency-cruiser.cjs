const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const tests = '\\.test(ing)?\\.ts$|^properties/mutation/';

module.exports = {
  forbidden: [
    forbid('traces-stands-alone', { path: '^traces/' }, { path: '^(model|impl|properties)/' }),
    forbid('model-imports-only-traces', { path: '^model/' }, { path: '^(impl|properties)/' }),
    forbid('impl-imports-only-traces', { path: '^impl/' }, { path: '^(model|properties)/' }),
    forbid('model-does-no-io', { path: '^model/', pathNot: tests }, { dependencyTypes: ['core'] }),
    forbid('source-imports-no-tests', { pathNot: tests }, { path: tests }),
    forbid('imports-resolve', {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
