// What the compiler writes into a module and the runtime reads back. Libraries ship it, so a released
// version never changes meaning. Records are found by a string key, which two copies of the package share.

import type { ToolContext } from './host.js';
import type { Dependency, ManifestTool } from './manifest.js';
import type { Guard, GuardHelpers, JsonSchema } from './schema/schema.js';

/** On a record it holds the format's version; on a class or a function tool it holds the record. */
export const COMPILED = '~toolwright';

/**
 * Each version adds what an older runtime must not ignore: 3 has options such as `needsApproval` and `untrusted`, and 4
 * has preconditions and lists of producers.
 */
export const COMPILED_VERSION = 4;

/** How one positional parameter is filled from the named values of a call. */
export type Parameter =
  /** The value of that name. */
  | string
  /** A rest parameter: the array of that name, spread. */
  | { readonly spread: string }
  /** A destructured object: the present values of those names, or with `true` every argument. */
  | { readonly fields: readonly string[] | true };

/** A hidden parameter that a tool, an agent or a person fills. */
export interface InjectedParameter {
  readonly schema: JsonSchema;
  readonly optional?: true;
}

/** The edges of a tool or a swarm member, as far as the manifest's `dependencies` do not say. */
export interface Wiring {
  /** By `id`, the name of each tool that an edge refers to. */
  readonly names?: Readonly<Record<string, string>>;
  /** Those that may also be found by that name: written as a string, or from another package. */
  readonly byName?: readonly string[];
}

/** The JSON of a tool's `data`. */
export interface ToolData extends Wiring {
  readonly entry: ManifestTool;
  /** Of the function, the method, or a class tool's `run`. */
  readonly parameters: readonly Parameter[];
  /** Of a class tool: the names to assign to a new instance, hidden ones included. */
  readonly fields?: readonly string[];
  /** The names that receive the `ToolContext`. The name `dryRun` is hidden when `entry.dryRunCapable`. */
  readonly context?: readonly string[];
  /** Stands in for `entry.inputSchema` when that needs unpublished keywords. */
  readonly input?: JsonSchema;
  /** Likewise for `entry.outputSchema`; `{}` when that is published as written and not enforced. */
  readonly output?: JsonSchema;
  /** The result may be `undefined`, although the tool has an output schema. */
  readonly optionalOutput?: true;
  /** By name. Private data is not converted, so it is not listed. */
  readonly injected?: Readonly<Record<string, InjectedParameter>>;
  /** The private-data parameters that are optional. */
  readonly optionalPrivate?: readonly string[];
  /** Of a toolset method: its name without the prefix, as filters match it. */
  readonly shortName?: string;
  /** Of a toolset method: its `id` in each base class. An edge to one of those also finds this tool. */
  readonly aliases?: readonly string[];
}

/**
 * What a compiled call of `precondition` gives. It throws a `ToolError` unless the call may go on. `isAsking` says that
 * a person has yet to answer some of the tool's questions.
 */
export type Precondition = (
  args: Readonly<Record<string, unknown>>,
  context: ToolContext,
  entry: ManifestTool,
  isAsking: boolean,
) => Promise<void>;

/** The expressions of a declaration that are not constants, evaluated where the user wrote them. */
export interface LiveParts {
  /** Takes the place of the entry's, which is then the doc comment. */
  readonly description?: string | undefined;
  readonly beforeExecute?: unknown;
  readonly afterExecute?: unknown;
  /** Present where the entry's `needsApproval` is `conditional`: a function, or a flag known only at run time. */
  readonly needsApproval?: unknown;
  readonly approvalPrompt?: unknown;
  readonly toModelOutput?: unknown;
  readonly preconditions?: readonly Precondition[];
  /** Interrupt handlers, by parameter name. */
  readonly handlers?: Readonly<Record<string, unknown>>;
  /** An agent, a thunk of one or a name, by parameter name. */
  readonly agents?: Readonly<Record<string, unknown>>;
}

export interface CompiledTool {
  readonly name: string;
  /** A `ToolData` as JSON text, so that a program pays for a tool when it first uses it. */
  readonly data: string;
  readonly guard: (helpers: GuardHelpers) => Guard;
}

interface Versioned {
  readonly [COMPILED]: number;
}

/**
 * Replaces the arguments of `toolify(fn, options)` and `box.toolify(fn, options)`, and an unmarked function
 * given to `addTool` or `tools`.
 */
export interface CompiledFunction extends Versioned, CompiledTool, LiveParts {
  readonly body: (...args: unknown[]) => unknown;
}

/**
 * The static `COMPILED` field of a class. `@box.toolify` adds `static { box.addTool(Class) }` after it.
 * A subclass that has no `@toolset` of its own is the toolset of its nearest base that has.
 */
export interface CompiledClass extends Versioned {
  /** Of a class tool. */
  readonly tool?: CompiledTool & LiveParts;
  /** Of a toolset: every tool, inherited ones too. */
  readonly tools?: readonly (CompiledTool & { readonly method: string })[];
  /** Of a toolset; absent when true. */
  readonly requireMarker?: false;
  /** Of a toolset: those that this very class gives to every tool. The bases' hold too. */
  readonly preconditions?: readonly Precondition[];
  /** Each method with markers in this very class. The nearest class that lists a method has its live parts. */
  readonly marked?: Readonly<Record<string, LiveParts>>;
}

/** The JSON of a swarm member's `data`. */
export interface MemberData extends Wiring {
  readonly dependencies: readonly Dependency[];
}

/** Replaces the `use` array of `swarm.member(agent, { use })`. */
export interface CompiledMember extends Versioned, LiveParts {
  readonly data: string;
}

/** Replaces the arguments of `precondition(rule, check)`. */
export interface CompiledPrecondition extends Versioned {
  readonly rule: string;
  readonly check: (args: object, context: ToolContext) => unknown;
}

/** The argument that a call of `schema<T>()` is given. */
export interface CompiledSchema extends Versioned {
  /** A `SchemaData` as JSON text. */
  readonly data: string;
}
