import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { header, toolOf } from './subjects.js';

const frozen = (name: string) => readFileSync(new URL(`frozen/${name}`, import.meta.url), 'utf8');

// A hash depends on the order of members, which these types leave to the compiler. The changelog names the kinds of
// type whose hash did change.
test('tools keep the hashes that 0.1.0 gave them, so that their paused calls resume', async () => {
  const released: Record<string, string> = JSON.parse(frozen('hashes.json'));
  const types = Object.keys(released);
  const main = header + frozen('declarations.txt') + types.map((type, index) => toolOf(index, type)).join('');
  const { tool } = await compile(main, ['type-fest', 'ts-essentials', 'zod']);
  expect(Object.fromEntries(types.map((type, index) => [type, tool(`t${index}`).hash]))).toEqual(released);
});
