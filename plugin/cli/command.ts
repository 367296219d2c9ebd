import { existsSync, statSync } from 'node:fs';
import { parseArgs, type ParseArgsConfig } from 'node:util';

export interface Command {
  /** Gives the exit code. */
  run(args: string[]): number | Promise<number>;
}

/** A mistake in how the command was called, or in a file that it was given. It is shown without a stack. */
export class UsageError extends Error {}

export const PROJECT_OPTION = { project: { type: 'string', short: 'p' } } as const;

export const TARGET_OPTION = { target: { type: 'string', short: 't', multiple: true } } as const;

type Options = NonNullable<ParseArgsConfig['options']>;

type Parsed<Given extends Options> = ReturnType<typeof parseArgs<{ options: Given; allowPositionals: true }>>;

export function parse<const Given extends Options>(
  args: string[],
  options: Given,
  [least, most]: [number, number] = [0, 0],
): Parsed<Given> {
  let parsed: Parsed<Given>;
  try {
    parsed = parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
  const { positionals } = parsed;
  if (positionals.length < least) throw new UsageError('An argument is missing.');
  if ('project' in options) refuseSource(positionals[0]);
  if (positionals.length > most) throw new UsageError(`Unexpected argument "${positionals[most]}".`);
  return parsed;
}

/** `tsc` and `toolwright call` take a source file, so people give one to the commands that take a project. */
export function refuseSource(path: string | undefined): void {
  if (!path || !/\.[cm]?[jt]sx?$/.test(path) || (existsSync(path) && statSync(path).isDirectory())) return;
  throw new UsageError(
    `${path} is a source file, and this command reads a whole project. Leave it out, or name a tsconfig with -p.`,
  );
}

export function requireFile(file: string): void {
  if (!existsSync(file) || !statSync(file).isFile()) throw new UsageError(`There is no file ${file}.`);
}

export function portOf(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new UsageError(`"${text}" is not a port.`);
  return Number(text);
}

/** The SDK's packages are optional peers. */
export function needing<Module>(name: string, loading: Promise<Module>): Promise<Module> {
  return loading.catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new UsageError(`This needs the MCP SDK: npm install @modelcontextprotocol/${name}`);
  });
}
