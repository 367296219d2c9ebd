// What an expression may be, as far as can be told without running it.

import { type Node, SyntaxKind } from 'typescript/ast';

/** A function, a class or a literal in the project's source. */
export interface Written {
  readonly kind: 'written';
  readonly node: Node;
  readonly frame: Frame | undefined;
  /** Of a method: the class of the object that it was read from. */
  readonly self?: Node | undefined;
}

/** Something of another package or of the platform. */
export interface Library {
  readonly kind: 'library';
  readonly module: string;
  /** The export, and each member that was read after it. */
  readonly names: readonly string[];
  /** The last call on the way. */
  readonly made?: Call | undefined;
}

export type Value =
  | Written
  | Library
  /** `isAssumed` is for an object that may be of a subclass. */
  | { readonly kind: 'instance'; readonly node: Node; readonly isAssumed?: boolean }
  /** A named input of the tool, or a part of one. Without a name, it is a destructured parameter. */
  | { readonly kind: 'input'; readonly name?: string }
  /** It keeps the name that it was read under and the call that made it, as they are all that is known of it. */
  | {
      readonly kind: 'unknown';
      readonly name?: string | undefined;
      readonly made?: Call;
      /** It is a subclass's method, which the project has and the build has not read. */
      readonly isOverride?: boolean;
      /** It was taken out of a list, a map or a record. */
      readonly isPicked?: boolean;
    };

/** An empty list means that there is no value, as for a missing argument. */
export type Values = readonly Value[];

export const UNKNOWN: Values = [{ kind: 'unknown' }];

export const PICKED: Values = [{ kind: 'unknown', isPicked: true }];

/** Stands for what a decorator is given, and for each of its members. Calling it adds nothing, as its body is read in any case. */
export const DECORATED: Library = { kind: 'library', module: 'platform', names: ['decorated'] };

/** Gives a name to the unknown values that have none yet. */
export function named(values: Values, name: string | undefined): Values {
  return values.map((one) => (one.kind === 'unknown' && !one.name ? { ...one, name } : one));
}

/** A call, a `new` or a tagged template, in the frame where it is made. */
export interface Call {
  readonly node: Node;
  readonly frame: Frame | undefined;
}

export type Arguments = (index: number) => Values;

/** One entry into a function. */
export interface Frame {
  readonly node: Node;
  readonly argument: Arguments;
  /** The frame that the function closes over. */
  readonly outer: Frame | undefined;
  readonly self: Node | undefined;
  /** How often an argument was looked at. Code that looks at none does the same for every caller. */
  lookups: number;
}

export function frameFor({ node, frame, self }: Written, argument: Arguments): Frame {
  return { node, argument, outer: frame, self: self ?? frame?.self, lookups: 0 };
}

/** Of a frame and those that it closes over, the innermost whose function holds the node. */
export function frameAround(node: Node, frame: Frame | undefined): Frame | undefined {
  for (; frame; frame = frame.outer) {
    const { pos, end } = frame.node;
    if (pos <= node.pos && node.end <= end && frame.node.getSourceFile() === node.getSourceFile()) break;
  }
  return frame;
}

/** The same values for every argument. */
export function given(values: Values): Arguments {
  return () => values;
}

export const isOpaque = ({ kind }: Value): boolean => kind === 'unknown' || kind === 'input';

export const FUNCTIONS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ArrowFunction,
  SyntaxKind.FunctionExpression,
  SyntaxKind.FunctionDeclaration,
  SyntaxKind.MethodDeclaration,
  SyntaxKind.Constructor,
  SyntaxKind.GetAccessor,
  SyntaxKind.SetAccessor,
]);

export const isFunction = ({ kind }: Node): boolean => FUNCTIONS.has(kind);

/** Whether a value is a function of the project. */
export const isCode = (one: Value): one is Written => one.kind === 'written' && isFunction(one.node);

export const isObjectLiteral = (one: Value): one is Written =>
  one.kind === 'written' && one.node.kind === SyntaxKind.ObjectLiteralExpression;

/** The parts that nodes of many kinds have, for code that treats those kinds alike. */
export type Parts = Node & {
  readonly [
    Part in
      | 'name'
      | 'body'
      | 'type'
      | 'initializer'
      | 'expression'
      | 'propertyName'
      | 'dotDotDotToken'
      | 'tag'
      | 'template'
  ]?: Parts;
} & {
  readonly [List in 'parameters' | 'arguments' | 'members' | 'elements' | 'properties']?: readonly Parts[];
} & { readonly text?: string };

export function calleeOf(call: Parts): Parts {
  return call.tag ?? call.expression!;
}

export function argumentsOf(call: Parts): readonly Parts[] {
  return call.template ? [call.template] : (call.arguments ?? []);
}

/** The callee as it is written, if that is one name or two, as in `Object.assign`. */
export function dottedNameOf(call: Node): string {
  const { text, expression, name } = calleeOf(call);
  return text ?? `${expression?.text}.${name?.text}`;
}
