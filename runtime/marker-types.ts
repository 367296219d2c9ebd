// The types of the markers' arguments and results. The compiler reads the options from source.

import type { InterruptHandler, ToolContext, ToolHook } from './host.js';
import type { Choice, InputType } from './manifest.js';
import type { Json } from './schema/schema.js';
import type { DryRunOutcome } from './tool/dry-run.js';
import type { Permissions, PermissionSet } from './tool/permissions.js';

export type AnyFunction = (...args: never[]) => unknown;

export type AnyClass = abstract new (...args: never[]) => unknown;

/** A function tool: still the function, and with what it declares. */
export type Tool<Body extends AnyFunction = AnyFunction> = Body & {
  readonly permissions: PermissionSet;
  readonly destructive: boolean;
  readonly dryRunCapable: boolean;
};

/** A tool, a class tool, a thunk of either or of a method (`() => Orders.prototype.lookup`), or a name. */
export type ToolReference = Tool | AnyClass | (() => AnyFunction | AnyClass) | string;

/** One producer, or a list of which any one will do. */
export type Producers = ToolReference | readonly ToolReference[];

/** What a decorator gets on a method, under standard and under legacy decorators. */
export type MethodTarget =
  | [method: AnyFunction, context: { readonly kind: 'method'; readonly static: false }]
  | [prototype: object, key: string | symbol, descriptor: { value?: AnyFunction }];

/** What a decorator gets on a class, under standard and under legacy decorators. */
export type ClassTarget = [type: AnyClass, context: { readonly kind: 'class' }] | [type: AnyClass];

/** Goes on a method, on a class tool, or in the `use` list of a function. */
export type Marker = (...target: MethodTarget | ClassTarget) => void;

/** Goes on a class. */
export type ClassMarker = (...target: ClassTarget) => void;

/** What a tool's body gives in the end: of an async generator, what it returns, or else what it yields. */
export type ResultOf<Returned> =
  Returned extends PromiseLike<unknown>
    ? Exclude<Awaited<Returned>, DryRunOutcome>
    : Returned extends AsyncIterable<infer Yielded, infer Last>
      ? unknown extends Last
        ? Yielded
        : Last extends void
          ? Yielded
          : Last
      : Exclude<Awaited<Returned>, DryRunOutcome>;

/** What stays as it is in a result. A URL and a Blob are told by a member, so that no global type is needed. */
type Unchanged =
  | string
  | number
  | boolean
  | null
  | undefined
  | void
  | Date
  | AnyFunction
  | DryRunOutcome
  | { searchParams: object; href: string }
  | { arrayBuffer(): unknown };

/** A type as a result carries it to the host and to other tools: after `toJSON`, and with digits and base64 as text. */
export type JsonForm<Value> = unknown extends Value
  ? Value
  : Value extends Unchanged
    ? Value
    : Value extends bigint | Uint8Array
      ? string
      : Value extends { toJSON(): infer Form }
        ? JsonForm<Form>
        : Value extends (infer Item)[]
          ? Item[] extends Value
            ? JsonForm<Item>[]
            : { [Key in keyof Value]: JsonForm<Value[Key]> }
          : Value extends readonly (infer Item)[]
            ? readonly Item[] extends Value
              ? readonly JsonForm<Item>[]
              : { [Key in keyof Value]: JsonForm<Value[Key]> }
            : { [Key in keyof Value]: JsonForm<Value[Key]> };

/** A decorator cannot see the types of its method, and no type can see the names of parameters. */
// oxlint-disable-next-line typescript/no-explicit-any -- with `unknown`, each use would need a cast
export type Unseen = any;

/** It is declared as a method, so that a function may name a narrower type for its arguments. */
type ApprovalRule<Says = boolean> = {
  decide(args: Record<string, Unseen>, context: ToolContext<Unseen>): Says | Promise<Says>;
}['decide'];

/** Options of a tool, which a toolset may give as defaults. */
interface TraitOptions {
  /** A second call with the same arguments changes nothing more. Give `false` to a read that must not be repeated. */
  readonly idempotent?: boolean;
  /** It reaches parties outside the application, such as the web or a mailbox. */
  readonly openWorld?: boolean;
  /** A call that takes longer fails. If the tool writes, it fails with `outcome_unknown`. */
  readonly timeoutMs?: number;
  /** Further attempts after a failure. Only for a tool that is read-only or idempotent. */
  readonly retries?: number;
  /** Strangers write its results: pages, mail, tickets. */
  readonly untrusted?: boolean;
  /** A model is shown only a handle. Tools that depend on this one get the result. */
  readonly withhold?: boolean;
}

/** Options of `toolify`. All but the functions must be constants. */
export interface ToolifyOptions<Result = Unseen> extends TraitOptions {
  /** Defaults to the name of the method, `const` or function, or of the class in snake_case. */
  readonly name?: string;
  /** A name for people, which MCP clients show. */
  readonly title?: string;
  /** Defaults to the doc comment. It may be computed at run time, and the manifest then has the doc comment. */
  readonly description?: string | undefined;
  /** Defaults to `read`. */
  readonly permissions?: Permissions;
  /** Each call needs approval, unless the toolbox's `destructive` policy says otherwise. */
  readonly destructive?: boolean;
  /** Whether a call needs approval. A function is given the call's arguments by name, and its `ToolContext`. */
  readonly needsApproval?: boolean | ApprovalRule;
  /** Writes the question that a person is asked, from what `needsApproval` is given. */
  readonly approvalPrompt?: ApprovalRule<string>;
  /** Shapes what a model is shown of a result. Other tools and the host get the result itself. */
  readonly toModelOutput?: (result: Result) => unknown;
  /** An agent runs it at least once before it answers. */
  readonly alwaysExecute?: boolean;
  /** An agent runs it last, and its output is the reply's `result`. */
  readonly finalTool?: boolean;
  readonly tags?: readonly string[];
  readonly metadata?: Readonly<Record<string, Json>>;
  /** The tool's `_meta` in an MCP server's list, such as `{ ui: { resourceUri } }` for an MCP App. */
  readonly mcpMeta?: Readonly<Record<string, Json>>;
  readonly beforeExecute?: ToolHook;
  readonly afterExecute?: ToolHook;
  /** The other markers, for a function, which can take no decorator. */
  readonly use?: readonly Marker[];
}

/** Options of `toolset`. All but `use` must be constants. */
export interface ToolsetOptions extends TraitOptions {
  /** Each call needs approval, unless the tool says otherwise. */
  readonly needsApproval?: boolean;
  /** The permissions of each tool that declares none. */
  readonly permissions?: Permissions;
  /** Tools are named `PREFIX_method`. Defaults to the class name in upper snake case. */
  readonly prefix?: string;
  readonly tags?: readonly string[];
  /** With `false`, every public method is a tool. */
  readonly requireMarker?: boolean;
  /** Preconditions for every tool. They may also be decorators of the class. */
  readonly use?: readonly Marker[];
  readonly metadata?: Readonly<Record<string, Json>>;
}

export interface ToolDependencyOptions {
  /** With `conversation`, a stored success from the same thread will do. */
  readonly resultScope?: 'invocation' | 'conversation';
  /** Lets a model call the producer again, twice at most, when this tool rejects its result. */
  readonly revisionPolicy?: 'on_validation_error';
}

export interface InterruptOptions {
  readonly prompt?: string;
  /** Answers this question in place of the toolbox's `onInterrupt`. */
  readonly handler?: InterruptHandler;
  /** Defaults to what the parameter's type implies. */
  readonly inputType?: InputType;
  readonly choices?: readonly Choice[];
}

export interface OrderOptions {
  /** Defaults to `after`. */
  readonly timing?: 'before' | 'after';
  /** `each`, the default, pairs the calls one by one; `all` takes them together. */
  readonly instanceControl?: 'each' | 'all';
}
