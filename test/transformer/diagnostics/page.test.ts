import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { CATALOGUE } from '../../../dist/transformer/diagnostics/catalogue.js';

const listOf = (areWarnings: boolean) =>
  Object.entries(CATALOGUE)
    .filter(([, entry]) => 'severity' in entry === areWarnings)
    .map(([code, { about }]) => `- \`${code}\`: ${about}`)
    .join('\n');

test('docs/diagnostics.md is the catalogue (vitest -u writes it)', async () => {
  const page = `# Diagnostics

A build reports all mistakes in your tools in one run. Each message has one of the codes below, shows the place, and says how to
fix it. This page is generated from \`transformer/diagnostics/catalogue.ts\`.

## Errors

An error fails the build, and leaves the last manifest as it was.

${listOf(false)}

## Warnings

${listOf(true)}`;
  const text = await format(page, { ...(await resolveConfig('docs/diagnostics.md')), parser: 'markdown' });
  await expect(text).toMatchFileSnapshot('../../../docs/diagnostics.md');
});
