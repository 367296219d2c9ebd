import type { CompiledTool, LiveParts, ToolData } from '../compiled.js';
import type { ToolContext } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import { readArguments } from '../schema/arguments.js';
import type { Dialect, Target } from '../schema/dialects/index.js';
import { guardHelpers } from '../schema/guard-helpers.js';
import type { Checked } from '../schema/issues.js';
import type { Fields } from '../schema/kinds.js';
import { Rule } from '../schema/rule.js';
import type { Guard, JsonSchema } from '../schema/schema.js';
import type { Registry } from './registry.js';

/** What is known of a tool as data, whatever its signature. */
export type ToolSpec = Omit<ToolData, 'parameters' | 'fields' | 'context'>;

/** What a body is given. */
export interface Values {
  readonly args: Fields;
  /** By parameter. They stay apart from `args`, as an input with an index signature may use any name. */
  readonly hidden: Map<string, unknown>;
  readonly dryRun: boolean;
  readonly context: () => ToolContext;
}

/** The callbacks of a tool that came from the AI SDK, for when it goes back into that SDK's loop. */
export interface AiCallbacks {
  readonly description?: (options: object) => string;
  readonly onInputStart?: (options: object) => void | PromiseLike<void>;
  readonly onInputDelta?: (options: object) => void | PromiseLike<void>;
  readonly onInputAvailable?: (options: object) => void | PromiseLike<void>;
}

/** What the compiler, a swarm or a definition at run time supplies to make a tool. */
export interface ToolOrigin {
  readonly name: string;
  /** Gives a fresh copy. It is first called when the tool is first used. */
  readonly spec: () => ToolSpec;
  readonly live: LiveParts;
  /** Absent when an agent does the work, as for a swarm's member. */
  readonly body?: (values: Values) => unknown;
  /** A quick check that arguments are valid as they stand. Without it the schema decides. */
  readonly guard?: CompiledTool['guard'];
  /** Takes the place of both, for a schema that the compiler did not write. It refuses a call by throwing a `ToolError`. */
  readonly validate?: (args: object, maxDepth: number, locals: unknown) => Checked;
  /** Of a tool that depends on a request's `locals`: its description for those, or `null` if it is not offered. */
  readonly describe?: (locals: unknown) => string | null;
  /** Fits such a schema to a provider. It comes with the tool, so a bundle without one leaves it out. */
  readonly toDialect?: (schema: JsonSchema, target: Target) => Dialect;
  /** Spares linking from reading the spec. */
  readonly hasNoEdges?: boolean;
  /** The function, method or class, by which a caller may name the tool. */
  readonly source?: unknown;
  /** Every tool of the same toolset instance, registered or not. */
  readonly siblings?: readonly RegisteredTool[];
  /** Lets a tool of an MCP server be replaced when that server's list changes. */
  readonly onAdded?: (registry: Registry) => void;
  readonly aiCallbacks?: AiCallbacks;
}

/** The one shape of a tool in a toolbox. Each part is made on first use. */
export class RegisteredTool {
  readonly name: string;
  readonly origin: ToolOrigin;
  #spec: ToolSpec | undefined;
  #published: ManifestTool | undefined;
  #guard: Guard | undefined;
  #input: Rule | undefined;
  #output: Rule | undefined;

  constructor(origin: ToolOrigin) {
    this.name = origin.name;
    this.origin = origin;
  }

  get spec(): ToolSpec {
    return (this.#spec ??= this.origin.spec());
  }

  get entry(): ManifestTool {
    return this.spec.entry;
  }

  /** The entry for a host, as a copy of its own: some frameworks change the schemas that they are given. */
  get published(): ManifestTool {
    return (this.#published ??= this.origin.spec().entry);
  }

  get input(): Rule {
    return (this.#input ??= new Rule(this.spec.input ?? this.entry.inputSchema));
  }

  /** What results are held to. Absent if it returns nothing. */
  get output(): Rule | undefined {
    const schema = this.spec.output ?? this.entry.outputSchema;
    return schema && (this.#output ??= new Rule(schema));
  }

  /** The arguments, repaired and decoded. `isJson` says that they hold nothing but plain JSON. */
  validate(args: object, isJson: boolean, maxDepth: number, locals?: unknown): Checked {
    if (this.origin.validate) return this.origin.validate(args, maxDepth, locals);
    const guard = isJson && !this.spec.input && (this.#guard ??= this.origin.guard?.(guardHelpers));
    try {
      if (guard && guard(args)) return { ok: true, value: args };
    } catch {
      // A pattern ran out of stack on a long text, for which the walk has another way.
    }
    return readArguments(this.input, args, maxDepth);
  }
}

/** Whether a tool may run in a dry run, run again after a crash, and be called by the runtime itself. */
export function isReadOnly(entry: ManifestTool): boolean {
  return !entry.destructive && entry.permissions.every((name) => name === 'read');
}

/** A tool that is not known counts as writing, since a deploy may have removed it after its call started. */
export function mayWrite(entry: ManifestTool | undefined): boolean {
  return !entry || !isReadOnly(entry);
}

/** Whether the runtime may call the tool again, or with a consumer's arguments: it only reads, and waits for nobody. */
export function isRepeatable(entry: ManifestTool | undefined): boolean {
  if (!entry || !isReadOnly(entry) || entry.idempotent === false || entry.needsApproval) return false;
  return !entry.dependencies.some(({ kind }) => kind === 'interrupt' || kind === 'agent');
}

/** Registered, so that a tool made by another copy of the package is known. */
export const ORIGIN = Symbol.for('toolwright.origin');

/** A tool that `toolwright/dynamic` made at run time. */
export interface DynamicTool {
  readonly name: string;
  /** A `ToolOrigin`. */
  readonly [ORIGIN]: object;
}
