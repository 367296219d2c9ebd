import { fileURLToPath } from 'node:url';
import type { ToolwrightOptions } from '../options.js';
import type { Emit, Program, Transformer, TypeScript } from './classic.js';
import { type CompiledProgram, compileProgram } from './compile.js';
import { emitWithEdits } from './emit.js';
import { distrustBuildInfo, reportWithoutEmit, versionByEdits, wakingDependents } from './incremental.js';

export interface Entry extends ToolwrightOptions {
  /** Of the entry that the plugin adds for itself. */
  readonly isForRebuilds?: true;
}

const ATTACHED = Symbol('toolwright');

/** For a host that asks for a transformer. */
export const unchanged: Transformer = () => (file) => file;

/**
 * Makes a program's `emit` compile its tools, as a transformer alone cannot hold back the output of a failed build.
 * Gives nothing if that was done before.
 */
export function attach(ts: TypeScript, program: Program, entry: Entry): (() => CompiledProgram) | undefined {
  if (ATTACHED in program) return undefined;
  Object.assign(program, { [ATTACHED]: true });
  const { noEmit, watch, composite } = program.getCompilerOptions();
  const prepare = (): CompiledProgram => {
    const result = compileProgram(ts, program, entry);
    if (entry.isForRebuilds) versionByEdits(result, composite);
    else if (program.getBuildInfo) joinRebuilds(program, entry);
    distrustBuildInfo(ts, program, result);
    return result;
  };
  // Except for a rebuild, tools are compiled on first use, since an editor makes a program at every keystroke.
  let prepared = entry.isForRebuilds && prepare();
  const compiled = (): CompiledProgram => (prepared ??= prepare());

  const method = program.originalEmit ? 'originalEmit' : 'emit';
  const plain = watch && composite ? wakingDependents(program[method]!) : program[method]!;
  let emit: Emit | undefined;
  program[method] = (...args) => (emit ??= emitWithEdits(ts, program, compiled(), plain))(...args);
  if (noEmit) reportWithoutEmit(program, compiled);
  return compiled;
}

/** A watching tsc makes its later programs with the same options, and then calls this entry before it plans. */
function joinRebuilds(program: Program, entry: Entry): void {
  const options = program.getCompilerOptions();
  const own = {
    ...entry,
    transform: fileURLToPath(new URL('index.js', import.meta.url)),
    transformProgram: true,
    isForRebuilds: true,
  };
  options.plugins = [own, ...(options.plugins ?? [])];
}
