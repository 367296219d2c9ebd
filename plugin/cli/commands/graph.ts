import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { exportedPage } from '../../dev/export.js';
import { parse, PROJECT_OPTION, UsageError } from '../command.js';
import { manifestFrom } from '../manifests.js';
import { graphOf } from '../views/graph.js';
import { mermaidOf } from '../views/mermaid.js';

export async function run(args: string[]): Promise<number> {
  const options = {
    ...PROJECT_OPTION,
    html: { type: 'boolean' },
    out: { type: 'string', short: 'o' },
  } as const;
  const { values, positionals } = parse(args, options, [0, 1]);
  const manifest = await manifestFrom(positionals[0], values.project);
  if (!manifest) return 1;
  const isPage = values.html ?? /\.html?$/i.test(values.out ?? '');
  const text = isPage ? exportedPage(manifest) : mermaidOf(graphOf(manifest));
  if (values.out === undefined) process.stdout.write(text);
  else save(values.out, text);
  return 0;
}

function save(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${path}: ${(error as Error).message}`);
  }
}
