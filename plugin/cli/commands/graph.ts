import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parse, PROJECT_OPTION } from '../command.js';
import { manifestFrom } from '../manifests.js';
import { graphOf } from '../views/graph.js';
import { mermaidOf } from '../views/mermaid.js';
import { pageOf } from '../views/page.js';

export async function run(args: string[]): Promise<number> {
  const options = {
    ...PROJECT_OPTION,
    html: { type: 'boolean' },
    out: { type: 'string', short: 'o' },
  } as const;
  const { values, positionals } = parse(args, options, [0, 1]);
  const manifest = await manifestFrom(positionals[0], values.project);
  if (!manifest) return 1;
  const text = values.html ? pageOf(manifest) : mermaidOf(graphOf(manifest));
  if (values.out === undefined) {
    process.stdout.write(text);
  } else {
    mkdirSync(dirname(values.out), { recursive: true });
    writeFileSync(values.out, text);
  }
  return 0;
}
