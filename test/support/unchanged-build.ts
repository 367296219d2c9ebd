import { statSync } from 'node:fs';

const builtAt = () => statSync(new URL('../../dist/runtime/index.js', import.meta.url)).mtimeMs;

/** Global setup: a test that rebuilds the package fails the run always, not only when another meets a half-written file. */
export default function setup() {
  const before = builtAt();
  return () => {
    if (builtAt() === before) return;
    process.exitCode = 1;
    throw new Error('dist/ was rebuilt while the tests were reading it.');
  };
}
