import { fileURLToPath } from 'node:url';
import type { ToolwrightOptions } from '../options.js';
import type { Emit, Program, Transformer, TypeScript } from './classic.js';
import { compileProgram } from './compile.js';
import { emitWithEdits } from './emit.js';
import { distrustBuildInfo, versionByEdits } from './incremental.js';

interface Entry extends ToolwrightOptions {
  /** Of the entry that the plugin adds for itself. */
  readonly isForRebuilds?: true;
}

interface Extras {
  readonly ts: TypeScript;
  readonly library?: string;
}

const ATTACHED = Symbol('toolwright');

const unchanged: Transformer = () => (file) => file;

/** The ts-patch plugin: add `{ "transform": "toolwright/transformer" }` to `plugins` in tsconfig.json. */
export default function toolwright(program: object, ...rest: unknown[]): unknown {
  // An entry with `transformProgram` is given a host before these two.
  const [entry, { ts, library }] = rest.slice(-2) as [Entry, Extras];
  if (ATTACHED in program) return unchanged;
  attach(ts, Object.assign(program as Program, { [ATTACHED]: true }), entry);
  if (library === 'tsc') joinRebuilds(program as Program, entry);
  return unchanged;
}

/** The work is done around `emit`, as a transformer alone cannot hold back the output of a failed build. */
function attach(ts: TypeScript, program: Program, entry: Entry): void {
  const method = program.originalEmit ? 'originalEmit' : 'emit';
  const emit = program[method]!;
  const prepare = (): Emit => {
    const compiled = compileProgram(ts, program, entry);
    if (entry.isForRebuilds) versionByEdits(compiled);
    distrustBuildInfo(ts, program, compiled);
    return emitWithEdits(ts, compiled, emit);
  };
  // Otherwise it waits for an emit: an editor makes a program at every keystroke.
  let prepared = entry.isForRebuilds && prepare();
  program[method] = (...args) => (prepared ??= prepare())(...args);
}

/** A watching tsc makes its later programs with the same options, and then calls this entry before it plans. */
function joinRebuilds(program: Program, entry: Entry): void {
  const options = program.getCompilerOptions();
  const own = {
    ...entry,
    transform: fileURLToPath(import.meta.url),
    transformProgram: true,
    isForRebuilds: true,
  };
  options.plugins = [own, ...(options.plugins ?? [])];
}
