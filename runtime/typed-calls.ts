// The types of calls. A call by name is checked only where the project has a `toolwright-env.d.ts`.

import type { CallOutcome, CallRequest, Outcome } from './host.js';
import type { JsonForm, ResultOf } from './marker-types.js';
import type { DryRunOutcome } from './tool/dry-run.js';

declare global {
  /** It is global, so that one file serves `toolwright` and `toolwright-runtime` alike. */
  namespace Toolwright {
    /** By name, each tool's `input` and `output`, and `shown` where a model is given something else. */
    interface Tools {}
  }
}

type Tools = Toolwright.Tools;

/**
 * Whether the project has a `toolwright-env.d.ts`. This takes no type parameter, so it also resolves inside generic
 * code.
 */
export type IsTyped = [keyof Tools] extends [never] ? false : true;

export type ToolValue = CallRequest['tool'];

type NameOrTool<Name> = Name | object;

/** A name that is written out must be a tool's. A `string` may be any, such as that of a tool made at run time. */
export type Known<Value> = IsTyped extends true
  ? Value extends NameOrTool<keyof Tools>
    ? Value
    : string extends Value
      ? Value
      : keyof Tools
  : Value;

type Part<Value, Key extends string> = Value extends keyof Tools
  ? Tools[Value] extends Record<Key, infer Type>
    ? Type
    : unknown
  : unknown;

type NeedsArguments<Value> = {} extends Part<Value, 'input'> ? false : true;

export type ArgumentsOf<Value> = IsTyped extends true
  ? Part<Value, 'input'> | (NeedsArguments<Value> extends true ? never : undefined)
  : unknown;

/** What follows the tool in `call`. */
export type CallRest<Value, Options> = IsTyped extends true
  ? NeedsArguments<Value> extends true
    ? [args: ArgumentsOf<Value>, options?: Options]
    : [args?: ArgumentsOf<Value>, options?: Options]
  : [args?: unknown, options?: Options];

/** A promise may be iterable too, as a list of Stripe's is. */
type TypedOutcome<Result> =
  Result extends PromiseLike<unknown> ? Awaited<Result> : ResultOf<Result> | Extract<Result, DryRunOutcome>;

/** What a tool value returns. A class tool without `run` returns its fields. */
type ResultOfTool<Value> = Value extends (...args: never[]) => infer Result
  ? TypedOutcome<Result>
  : Value extends abstract new (...args: never[]) => infer Instance
    ? Instance extends { run(...args: never[]): infer Result }
      ? TypedOutcome<Result>
      : Instance
    : unknown;

export type OutputOf<Value> = Value extends string
  ? Part<Value, 'output'>
  : JsonForm<Exclude<ResultOfTool<Value>, DryRunOutcome>>;

/** The output of a call that may be a dry run. */
export type Returned<Value> = Value extends string
  ? Part<Value, 'output'> | DryRunOutcome
  : JsonForm<ResultOfTool<Value>>;

type Request<Value> = Omit<CallRequest, 'tool' | 'args'> & {
  readonly tool: Known<Value>;
  readonly args?: NoInfer<ArgumentsOf<Value>>;
} & NoInfer<NeedsArguments<Value> extends true ? { readonly args: unknown } : unknown>;

export type Requests<Values extends readonly ToolValue[]> = IsTyped extends true
  ? { readonly [At in keyof Values]: Request<Values[At]> }
  : readonly CallRequest[];

type CallOutcomeOf<Output> = Omit<CallOutcome, 'status' | 'output'> &
  (
    | { readonly status: 'ok'; readonly output: Output }
    | { readonly status: Exclude<CallOutcome['status'], 'ok'>; readonly output?: undefined }
  );

/** The requested calls come first, in their order. `Plan` is what a dry run may give in place of an output. */
export type OutcomeOf<Values extends readonly ToolValue[], Plan = never> = IsTyped extends true
  ? Omit<Outcome, 'calls'> & {
      readonly calls: readonly [
        ...{ [At in keyof Values]: CallOutcomeOf<OutputOf<Values[At]> | Plan> },
        ...CallOutcome[],
      ];
    }
  : Outcome;

/** A value as it is sent to a model or a browser. */
type Sent<Value> = Value extends { toJSON(): string } | bigint | Uint8Array
  ? string
  : Value extends { arrayBuffer(): unknown }
    ? unknown
    : Value extends object
      ? { [Key in keyof Value]: Sent<Value[Key]> }
      : Value;

export type SentInput<Name> = Sent<Part<Name, 'input'>>;

export type SentOutput<Name extends keyof Tools> = Sent<
  Part<Name, Tools[Name] extends { shown: unknown } ? 'shown' : 'output'>
>;
