import { parse, PROJECT_OPTION } from '../command.js';
import { manifestFrom } from '../manifests.js';
import { sentFor } from '../views/sent.js';
import { toolTable } from '../views/table.js';

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { ...PROJECT_OPTION, json: { type: 'boolean' } }, [0, 1]);
  const manifest = await manifestFrom(positionals[0], values.project);
  if (manifest) console.log(values.json ? JSON.stringify(sentFor(manifest), null, 2) : toolTable(manifest));
  return manifest ? 0 : 1;
}
