import { fileURLToPath } from 'node:url';
import type { ToolwrightOptions } from '../options.js';
import type { Program, Transformer, TypeScript } from './classic.js';
import { type CompiledProgram, compileProgram } from './compile.js';
import { emitWithEdits } from './emit.js';
import { distrustBuildInfo, reportWithoutEmit, versionByEdits } from './incremental.js';

interface Entry extends ToolwrightOptions {
  /** Of the entry that the plugin adds for itself. */
  readonly isForRebuilds?: true;
}

const ATTACHED = Symbol('toolwright');

const unchanged: Transformer = () => (file) => file;

/** The ts-patch plugin: add `{ "transform": "toolwright/transformer" }` to `plugins` in tsconfig.json. */
export default function toolwright(program: object, ...rest: unknown[]): unknown {
  // An entry with `transformProgram` is given a host before these two.
  const [entry, { ts }] = rest.slice(-2) as [Entry, { readonly ts: TypeScript }];
  if (!(ATTACHED in program)) attach(ts, Object.assign(program as Program, { [ATTACHED]: true }), entry);
  return unchanged;
}

/** The work is done around `emit`, as a transformer alone cannot hold back the output of a failed build. */
function attach(ts: TypeScript, program: Program, entry: Entry): void {
  const prepare = (): CompiledProgram => {
    const result = compileProgram(ts, program, entry);
    if (entry.isForRebuilds) versionByEdits(result);
    else if (program.getBuildInfo) joinRebuilds(program, entry);
    distrustBuildInfo(ts, program, result);
    return result;
  };
  // Otherwise it waits until it is needed: an editor makes a program at every keystroke.
  let prepared = entry.isForRebuilds && prepare();
  const compiled = (): CompiledProgram => (prepared ??= prepare());

  const method = program.originalEmit ? 'originalEmit' : 'emit';
  const emit = program[method]!;
  program[method] = (...args) => emitWithEdits(ts, compiled(), emit)(...args);
  if (program.getCompilerOptions().noEmit) reportWithoutEmit(program, compiled);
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
