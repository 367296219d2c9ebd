// The compiler knows each marker by the `@toolwright` tag on its declaration, wherever it is installed.

import { COMPILED, COMPILED_VERSION, type CompiledPrecondition, type CompiledSchema } from './compiled.js';
import type { ToolContext } from './host.js';
import type {
  AnyFunction,
  ClassMarker,
  ClassTarget,
  InterruptOptions,
  Marker,
  MethodTarget,
  OrderOptions,
  Producers,
  ResultOf,
  Tool,
  ToolDependencyOptions,
  ToolifyOptions,
  ToolReference,
  ToolsetOptions,
  Unseen,
} from './marker-types.js';
import { type Schema, standardSchema } from './schema/standard.js';
import { functionTool, notCompiled } from './tool/function-tool.js';
import { enforcerOf } from './tool/precondition.js';

/**
 * Makes a method, a class or a function a tool.
 * @toolwright toolify
 */
export function toolify(...target: MethodTarget | ClassTarget): void;
export function toolify<Body extends AnyFunction>(
  body: Body,
  options?: ToolifyOptions<ResultOf<ReturnType<Body>>>,
): Tool<Body>;
export function toolify(options?: ToolifyOptions): Marker;
export function toolify(...[compiled]: unknown[]): unknown {
  return functionTool(compiled);
}

/**
 * Makes a class a set of tools that share an instance.
 * @toolwright toolset
 */
export function toolset(...target: ClassTarget): void;
export function toolset(options?: ToolsetOptions): ClassMarker;
export function toolset(): unknown {
  throw notCompiled('toolset');
}

/**
 * Overrides the output schema: with a type, which is enforced, or a JSON Schema, which only drops fields.
 * @toolwright toolOutput
 */
export function toolOutput<_Output>(schema?: object): Marker;
export function toolOutput(): Marker {
  throw notCompiled('toolOutput');
}

/**
 * Fills the parameter `arg` with the result of another tool, or of any one in a list.
 * @toolwright dependsOnTool
 */
export function dependsOnTool(producer: Producers, arg: string, options?: ToolDependencyOptions): Marker;
export function dependsOnTool(): Marker {
  throw notCompiled('dependsOnTool');
}

/**
 * Fills the parameter `arg` with another agent's result for the same request.
 * @toolwright dependsOnAgent
 */
export function dependsOnAgent(agent: AgentLike | (() => AgentLike) | string, arg: string): Marker;
export function dependsOnAgent(): Marker {
  throw notCompiled('dependsOnAgent');
}

interface AgentLike {
  readonly name: string;
  readonly invoke: AnyFunction;
}

/**
 * Fills the parameter `arg` with the private value `key`, which is redacted from all that leaves the runtime.
 * @toolwright dependsOnPrivateData
 */
export function dependsOnPrivateData(key: string, arg: string): Marker;
export function dependsOnPrivateData(): Marker {
  throw notCompiled('dependsOnPrivateData');
}

/**
 * Fills the parameter `arg` with a person's answer. The parameter's type decides the kind of question.
 * @toolwright dependsOnInterrupt
 */
export function dependsOnInterrupt(arg: string, options?: InterruptOptions): Marker;
export function dependsOnInterrupt(): Marker {
  throw notCompiled('dependsOnInterrupt');
}

/**
 * Orders this tool's calls after, or before, those of another. Injects nothing.
 * @toolwright dependsOnAwaitFor
 */
export function dependsOnAwaitFor(tool: ToolReference, options?: OrderOptions): Marker;
export function dependsOnAwaitFor(): Marker {
  throw notCompiled('dependsOnAwaitFor');
}

/**
 * Holds this tool until the planner has had a turn after, or before, a call of another.
 * @toolwright dependsOnReevaluate
 */
export function dependsOnReevaluate(tool: ToolReference, options?: OrderOptions): Marker;
export function dependsOnReevaluate(): Marker {
  throw notCompiled('dependsOnReevaluate');
}

/**
 * Requires the argument at `path` to come from a result of `producer`: from its path `from`, if given. With a list
 * of producers any one will do, and `from` may be a list with a path for each.
 * @toolwright requiresProducerReference
 */
export function requiresProducerReference(
  path: string,
  producer: Producers,
  options?: { readonly from?: string | readonly string[] },
): Marker;
export function requiresProducerReference(): Marker {
  throw notCompiled('requiresProducerReference');
}

/**
 * Refuses a call unless `check` returns `true`, and tells the model the `rule`. The check is given the call's arguments
 * by name, with what tools, agents and people have supplied. On a toolset it holds for every tool.
 * @toolwright precondition
 */
export function precondition<Args extends object = Record<string, Unseen>, Locals = Unseen>(
  rule: string,
  check: (args: Args, context: ToolContext<Locals>) => boolean | undefined | PromiseLike<boolean | undefined>,
): Marker;
export function precondition(compiled: unknown): unknown {
  if (!(compiled as Partial<CompiledPrecondition> | undefined)?.[COMPILED]) throw notCompiled('precondition');
  return enforcerOf(compiled as CompiledPrecondition);
}

/**
 * Declares that the tool returns a `DryRunOutcome` and changes nothing when its `dryRun` parameter is true.
 * @toolwright dryRunCapable
 */
export function dryRunCapable(...target: MethodTarget | ClassTarget): void;
export function dryRunCapable(): Marker;
export function dryRunCapable(): unknown {
  throw notCompiled('dryRunCapable');
}

/**
 * Compiles a type to a Standard Schema, for structured output and wherever a zod schema is taken.
 * @toolwright schema
 */
export function schema<T>(): Schema<T>;
export function schema(compiled?: CompiledSchema): Schema {
  if (!compiled?.[COMPILED]) throw notCompiled('schema');
  if (compiled[COMPILED] > COMPILED_VERSION)
    throw new Error('A schema was compiled by a newer Toolwright. Upgrade the package.');
  return standardSchema(compiled.data);
}
