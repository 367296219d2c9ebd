import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { CATALOGUE } from '../../../dist/transformer/diagnostics/catalogue.js';

const shown = (text: string) => text.replace(/`?\{(\w+)\}`?/g, (_, name) => name.toUpperCase());

test('docs/diagnostics.md is the catalogue (vitest -u writes it)', async () => {
  const sections = Object.entries(CATALOGUE).map(([code, entry]) =>
    [
      `## \`${code}\`${'severity' in entry ? ' (warning)' : ''}`,
      entry.about,
      /^\{\w+\}\.?$/.test(entry.message) ? '' : `> ${shown(entry.message)}`,
      entry.fix === '{advice}' ? 'The message names the fix.' : `Fix: ${shown(entry.fix)}`,
    ].join('\n\n'),
  );
  const page = `# Diagnostics

A build reports all of its diagnostics in one run, each with a code, a place, a code frame and a fix. An error fails the
build and leaves the last manifest as it was. This page is written from \`transformer/diagnostics/catalogue.ts\`.

${sections.join('\n\n')}`;
  const text = await format(page, { ...(await resolveConfig('docs/diagnostics.md')), parser: 'markdown' });
  await expect(text).toMatchFileSnapshot('../../../docs/diagnostics.md');
});
