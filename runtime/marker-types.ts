// The types of the markers' arguments and results. The compiler reads the options from source.

import type { InterruptHandler, ToolHook } from './host.js';
import type { Choice, InputType } from './manifest.js';
import type { Json } from './schema/schema.js';
import type { Permissions, PermissionSet } from './tools/permissions.js';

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

/** Options of `toolify`. All but the hooks must be constants. */
export interface ToolifyOptions {
  /** Defaults to the name of the method, `const` or function, or of the class in snake_case. */
  readonly name?: string;
  /** Defaults to the doc comment. */
  readonly description?: string;
  /** Defaults to `read`. */
  readonly permissions?: Permissions;
  /** Each call needs approval, unless the toolbox's `destructive` policy says otherwise. */
  readonly destructive?: boolean;
  /** An agent runs it at least once before it answers. */
  readonly alwaysExecute?: boolean;
  /** An agent runs it last, and its output is the reply's `result`. */
  readonly finalTool?: boolean;
  readonly tags?: readonly string[];
  readonly metadata?: Readonly<Record<string, Json>>;
  readonly beforeExecute?: ToolHook;
  readonly afterExecute?: ToolHook;
  /** The other markers, for a function, which can take no decorator. */
  readonly use?: readonly Marker[];
}

/** Options of `toolset`. All must be constants. */
export interface ToolsetOptions {
  /** Tools are named `PREFIX_method`. Defaults to the class name in upper snake case. */
  readonly prefix?: string;
  readonly tags?: readonly string[];
  /** With `false`, every public method is a tool. */
  readonly requireMarker?: boolean;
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
