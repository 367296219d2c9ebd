import { parse } from '../command.js';
import { type Change, changesBetween } from '../diff/tools.js';
import { readManifest } from '../manifests.js';
import { printable } from '../views/words.js';

const HEADINGS: readonly (readonly [Change['kind'], string])[] = [
  ['breaking', 'Breaking changes'],
  ['access', 'New access'],
  ['compatible', 'Compatible changes'],
];

export function run(args: string[]): number {
  const [before, after] = parse(args, {}, [2, 2]).positionals.map(readManifest);
  const changes = changesBetween(before!, after!);
  const sections = HEADINGS.flatMap(([kind, heading]) => {
    const lines = changes
      .filter((change) => change.kind === kind)
      .map(({ tool, text }) => printable(`  ${tool}: ${text}`));
    return lines.length === 0 ? [] : `${heading}:\n${lines.join('\n')}`;
  });
  console.log(sections.join('\n\n') || 'No changes.');
  return changes.every(({ kind }) => kind === 'compatible') ? 0 : 1;
}
