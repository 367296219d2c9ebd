import type { Json, JsonSchema } from './schema/schema.js';

export type PermissionName = 'read' | 'write' | 'delete' | 'export' | 'import' | 'admin' | 'impersonate';

export type InputType = 'text' | 'choice' | 'boolean' | 'number' | 'email' | 'password';

export type Choice = string | number | boolean;

interface Listed {
  /** The edges from one list of producers have the same number here. Any one of them will do. */
  readonly anyOf?: number;
}

/** In an edge, `tool` is a tool's `id`, or the name as written when the build could not resolve it. */
export interface ToolDependency extends Listed {
  readonly kind: 'tool';
  readonly arg: string;
  readonly tool: string;
  readonly resultScope: 'invocation' | 'conversation';
  readonly revisionPolicy?: 'on_validation_error';
}

export interface AgentDependency {
  readonly kind: 'agent';
  readonly arg: string;
  /** The agent's name where the build can see it, else the name of the variable that holds it. */
  readonly agent: string;
}

export interface PrivateDataDependency {
  readonly kind: 'privateData';
  readonly arg: string;
  readonly key: string;
}

export interface InterruptDependency {
  readonly kind: 'interrupt';
  readonly arg: string;
  readonly prompt: string;
  readonly inputType: InputType;
  readonly choices?: readonly Choice[];
}

export interface OrderDependency {
  readonly kind: 'awaitFor' | 'reevaluate';
  readonly tool: string;
  readonly timing: 'before' | 'after';
  readonly instanceControl: 'each' | 'all';
}

/**
 * Paths are dotted. `[]` after a segment means every element, and `[2]` one: `blocks[].content`.
 * The segment `*` means every value of an object.
 */
export interface ReferenceDependency extends Listed {
  readonly kind: 'producerReference';
  readonly path: string;
  readonly tool: string;
  readonly from?: string;
}

export type Dependency =
  | ToolDependency
  | AgentDependency
  | PrivateDataDependency
  | InterruptDependency
  | OrderDependency
  | ReferenceDependency;

/** What the build saw a tool's body do. `unknown` stands for the calls that it could not follow. */
export type Effect = 'file_write' | 'database_write' | 'http_read' | 'http_write' | 'process' | 'unknown';

/** How the calls of a tool are treated. A toolset may give each of these as a default. */
export interface CallTraits {
  /** A second call with the same arguments changes nothing more. With `false` the runtime never repeats a read either. */
  readonly idempotent?: boolean;
  /** It reaches parties outside the application. Absent where the author did not say. */
  readonly openWorld?: boolean;
  readonly timeoutMs?: number;
  /** Further attempts after a failure. Only a read-only or idempotent tool has any. */
  readonly retries?: number;
  /** Strangers write its results and its errors. It is `false` only where the author wrote that. */
  readonly untrusted?: boolean;
  /** A model is shown only the handle of its result. */
  readonly withhold?: boolean;
  /** With `conditional`, the `needsApproval` of the compiled record decides for each call. */
  readonly needsApproval?: boolean | 'conditional';
}

/** One tool's public contract. */
export interface ManifestTool extends CallTraits {
  /** `package/path/file.ts#Class.method`, or `#name` for a function or a class tool. */
  readonly id: string;
  readonly name: string;
  /** A name for people. */
  readonly title?: string;
  readonly description: string;
  /** Of the schemas, edges and permissions: not of position, prose or body. */
  readonly hash: string;
  readonly inputSchema: JsonSchema;
  /** Somebody else wrote the input schema, so it may use any keyword, and is sent as it is. No build writes this. */
  readonly isForeign?: true;
  /** Of a tool from `fromAiTools`: its `providerOptions`, `inputExamples` and `strict`, which go to a provider as they are. */
  readonly modelSettings?: object;
  /** The arguments that `customize` has taken out of the input schema, and adds to each call. No build writes this. */
  readonly fixed?: readonly string[];
  /** Absent when the tool returns nothing. */
  readonly outputSchema?: JsonSchema;
  /** The output schema was given as JSON Schema, and results are not held to it. */
  readonly outputUnchecked?: true;
  readonly permissions: readonly PermissionName[];
  /** The author declared that it only reads, and so vouches for its `unknown` calls. */
  readonly declaredReadOnly?: true;
  /** The declared tags of the toolset and the tool, after those derived from permissions. */
  readonly tags: readonly string[];
  /** Declared, or implied by a destructive permission. */
  readonly destructive: boolean;
  /** The author wrote `destructive: false`, and no permission says otherwise. */
  readonly nonDestructive?: true;
  readonly dryRunCapable: boolean;
  readonly alwaysExecute?: true;
  readonly finalTool?: true;
  readonly metadata?: Readonly<Record<string, Json>>;
  /** Its `_meta` over MCP. */
  readonly mcpMeta?: Readonly<Record<string, Json>>;
  /** The `id` of its toolset. */
  readonly toolset?: string;
  readonly dependencies: readonly Dependency[];
  /** The words of each rule that a call must meet, its toolset's first. The compiled record has the checks. */
  readonly preconditions?: readonly string[];
  /** Sorted, and outside the hash. Absent where no build looked at the body. */
  readonly effects?: readonly Effect[];
  /** Its result holds free text, and is made from the answer to a request. */
  readonly returnsFetchedText?: true;
}

/** What a toolset gives to those of its tools that do not say otherwise. */
export interface ToolsetDefaults extends CallTraits {
  readonly permissions?: readonly PermissionName[];
}

export interface ManifestToolset {
  readonly id: string;
  readonly name: string;
  readonly prefix: string;
  readonly description: string;
  readonly tags: readonly string[];
  readonly requireMarker: boolean;
  readonly metadata?: Readonly<Record<string, Json>>;
  /** Already applied to the entries of its tools. A subclass in another package starts from them. */
  readonly defaults?: ToolsetDefaults;
  /** What it gives to every tool, with the parameters that each check reads. A subclass's tools must have those. */
  readonly preconditions?: readonly { readonly rule: string; readonly reads: readonly string[] }[];
  /** The options given to its `static metadata = new ProviderMetadata(…)`. */
  readonly provider?: Readonly<Record<string, Json>>;
  /** The `id` of each of its tools. */
  readonly tools: readonly string[];
}

/** The contents of `toolwright.manifest.json`. */
export interface Manifest {
  readonly version: 1;
  readonly tools: readonly ManifestTool[];
  readonly toolsets: readonly ManifestToolset[];
  /** The classes with marked methods that are no toolsets, for the builds of their subclasses. They offer no tool. */
  readonly bases?: Pick<Manifest, 'tools' | 'toolsets'>;
}
