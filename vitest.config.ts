import { defineConfig } from 'vitest/config';

// Tests run real builds, so the limits are generous: they catch hangs and measure nothing.
const limits = { testTimeout: 120_000, hookTimeout: 180_000 };

// The built package is loaded by Node itself, as it is for users.
const server = { deps: { external: [/\/dist\//] } };

export default defineConfig({
  test: {
    globalSetup: ['test/support/unchanged-build.ts', 'test/support/scratch.ts'],
    // Tests mostly wait for the builds and servers that they start, so no core need be kept free.
    maxWorkers: '100%',
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/integration/**', '**/node_modules/**'],
          server,
          ...limits,
        },
      },
      { test: { name: 'integration', include: ['test/integration/**/*.test.ts'], server, ...limits } },
    ],
  },
});
