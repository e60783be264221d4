import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{traces,model,impl,properties}/**/*.test.ts'],
    // Only a guard against hangs: no test measures speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
