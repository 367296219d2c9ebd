import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { Compiler, configFileAt } from '../../../transformer/index.js';
import { ENV_FILE, envFileOf, listedFiles } from '../../env-types/file.js';
import { envText } from '../../env-types/text.js';
import { parse, PROJECT_OPTION, UsageError } from '../command.js';
import { compileProject } from '../project.js';
import { tsconfigOf } from '../tsconfig.js';
import { counted } from '../views/words.js';

export function run(args: string[]): number {
  const { values } = parse(args, PROJECT_OPTION);
  const compilation = compileProject(values);
  if (!compilation) return 1;
  const tsconfig = realpathSync(configFileAt(resolve(tsconfigOf(values.project))));
  const text = envText(compilation);
  const existing = envFileOf(compilation);
  const root = dirname(tsconfig);
  const places = existing
    ? [existing]
    : foldersFor(root, listedFiles(compilation)).map((one) => join(one, ENV_FILE));

  // Whether `include` and `exclude` let TypeScript see a file is known only once it is there.
  const listed = places.find((path) => {
    save(path, text);
    if (existing ?? isListed(tsconfig)) return true;
    rmSync(path);
    return false;
  });
  const path = listed ?? places[0]!;
  if (!listed) save(path, text);
  console.log(
    `Wrote the types of ${counted(compilation.manifest.tools.length, 'tool')} to ${relative('.', path)}.`,
  );
  if (!listed)
    console.log(`Add it to "files" or "include" in ${relative('.', tsconfig)}, so that TypeScript sees it.`);
  return 0;
}

/** Beside the tsconfig, or else the top folder that holds most of its sources, such as `src`. */
function foldersFor(root: string, files: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const file of files) {
    const [top, ...rest] = relative(root, file).split(/[\\/]/);
    if (rest.length > 0 && top !== '..') counts.set(top!, (counts.get(top!) ?? 0) + 1);
  }
  const [most] = [...counts].sort(([, a], [, b]) => b - a);
  return most ? [root, join(root, most[0])] : [root];
}

function isListed(tsconfig: string): boolean {
  const compiler = new Compiler({ tsconfig });
  try {
    return envFileOf(compiler.compile()) !== undefined;
  } finally {
    compiler.close();
  }
}

function save(path: string, text: string): void {
  try {
    writeFileSync(path, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${path}: ${(error as Error).message}`);
  }
}
