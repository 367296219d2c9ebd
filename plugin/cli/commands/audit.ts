import { type Audit, audit, type Path, POLICIES } from '../audit.js';
import { parse, PROJECT_OPTION, UsageError } from '../command.js';
import { manifestFrom } from '../manifests.js';
import { counted, printable } from '../views/words.js';

export async function run(args: string[]): Promise<number> {
  const options = { ...PROJECT_OPTION, json: { type: 'boolean' }, untrusted: { type: 'string' } } as const;
  const { values, positionals } = parse(args, options, [0, 1]);
  const policy = POLICIES.find((one) => one === (values.untrusted ?? 'ask'));
  if (!policy) throw new UsageError(`--untrusted takes ask, deny or allow, not "${values.untrusted}".`);
  const manifest = await manifestFrom(positionals[0], values.project);
  if (!manifest) return 1;
  const found = audit(manifest, policy);
  console.log(values.json ? JSON.stringify(found, null, 2) : report(found));
  return found.paths.every(({ guarded }) => guarded) ? 0 : 1;
}

function report({ paths, unchecked, preconditions }: Audit): string {
  const lineOf = ({ kind, from, to, exits, reason }: Path): string =>
    `${kind === 'private' ? 'secret ' : ''}${from} → ${to} (${exits.join(', ')}): ${reason}`;
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : [`${heading}:\n${lines.map((line) => printable(`  ${line}`)).join('\n')}`];
  const open = paths.filter(({ guarded }) => !guarded);
  return [
    ...section(
      'Preconditions',
      preconditions.map(({ tool, rule }) => `${tool}: ${rule}`),
    ),
    ...section('Guarded', paths.filter(({ guarded }) => guarded).map(lineOf)),
    ...section('Read-only by their word, with calls that the build could not follow', unchecked),
    ...section('Not guarded', open.map(lineOf)),
    `${counted(paths.length, 'path')}, ${open.length} not guarded.`,
  ].join('\n\n');
}
