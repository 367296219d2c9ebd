import type { ToolwrightOptions } from '../options.js';
import type { Program, Transformer, TypeScript } from './classic.js';
import { emitWithTools } from './emit.js';

interface Extras {
  readonly ts: TypeScript;
}

const ATTACHED = Symbol('toolwright');

const unchanged: Transformer = () => (file) => file;

/** The ts-patch plugin: add `{ "transform": "toolwright/transformer" }` to `plugins` in tsconfig.json. */
export default function toolwright(program: object, ...rest: unknown[]): unknown {
  // An entry with `transformProgram` is given a host before these two.
  const [options, { ts }] = rest.slice(-2) as [ToolwrightOptions, Extras];
  if (!(ATTACHED in program)) attach(ts, Object.assign(program as Program, { [ATTACHED]: true }), options);
  return unchanged;
}

/** A transformer alone can neither hold back the output of a failed build nor tell tsc what to emit again. */
function attach(ts: TypeScript, program: Program, options: ToolwrightOptions): void {
  const method = program.originalEmit ? 'originalEmit' : 'emit';
  program[method] = emitWithTools(ts, program, options, program[method]!);
}
