import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { nodeOf } from '../../support/programs.js';
import { createProject } from '../../support/project.js';

// V8 derives this tag from all its flags.
const SCRIPT = `import { cachedDataVersionTag as flags } from 'node:v8';
import { Compiler, optimisingLater } from '${new URL('../../../dist/transformer/index.js', import.meta.url)}';
const before = flags();
const compile = () => new Compiler({ cache: false }).compile();
const [inside, afterInner] = optimisingLater(() => [flags(), (compile(), flags())]);
compile();
try {
  optimisingLater(() => JSON.parse(''));
} catch {}
console.log(JSON.stringify({ isRaised: inside !== before, isKept: afterInner === inside, isBack: flags() === before }));`;

function flagsOn(version: string, ...options: string[]) {
  const cwd = createProject({ 'host.mjs': SCRIPT });
  return JSON.parse(execFileSync(nodeOf(version), [...options, 'host.mjs'], { cwd, encoding: 'utf8' }));
}

describe("a build leaves its host's V8 flags as they were", () => {
  test.each(['20', '22', '24', '26'])('on Node %s', (version) => {
    expect(flagsOn(version)).toEqual({ isRaised: true, isKept: true, isBack: true });
  });

  test('where the host was started with a threshold of its own', () => {
    expect(flagsOn('20', '--interrupt_budget=1000')).toEqual({ isRaised: false, isKept: true, isBack: true });
  });
});
