// Whether a call may go on after it has returned, as one that leaves the process does.

import { type Node, SyntaxKind } from 'typescript/ast';
import { type Signature, type Type, TypeFlags } from 'typescript/sync';
import { remembered } from '../memoize.js';
import { listed, unwrap, userOf } from '../project/syntax.js';
import type { Names } from './names.js';
import { argumentsOf, type Parts } from './values.js';
import { listens } from './wording.js';

/** `untyped` is for a type that may hide a promise, such as `any`. */
type Result = 'later' | 'now' | 'untyped';

const UNTYPED = TypeFlags.Any | TypeFlags.Unknown | TypeFlags.TypeParameter;

/** The members of a promise, an observable and an asynchronous iterator. */
const LATER = /^(?:then$|subscribe$|__@asyncIterator)/;

/** On an untyped value, these are taken for the methods of strings, numbers, dates, arrays and loggers. */
const EVERYDAY = new RegExp(
  '^(?:to[A-Z]\\w*|trim\\w*|pad(?:Start|End)|(?:starts|ends)With|(?:lastI|i)ndexOf|replace(?:All)?|match(?:All)?|' +
    'slice|substring|split|join|concat|includes|repeat|charAt|localeCompare|test|at|map|flat|flatMap|filter|reduce|' +
    'forEach|some|every|sort|reverse|push|pop|(?:un)?shift|splice|fill|reduceRight|substr|charCodeAt|codePointAt|' +
    'normalize|valueOf|entries|values|then|catch|finally|use|on|once|off|log|warn|error|debug)$',
);

export const isEveryday = (name: string): boolean => EVERYDAY.test(name);

/** A result that is used in one of these ways is no promise. */
const PLAIN_USES: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.TemplateSpan,
  SyntaxKind.PrefixUnaryExpression,
  SyntaxKind.IfStatement,
  SyntaxKind.SpreadAssignment,
]);

export class Timing {
  readonly #names: Names;
  readonly #results = new Map<Type, Result>();

  constructor(names: Names) {
    this.#names = names;
  }

  /** `name` is that of the function which is called. */
  isAsynchronous(call: Node, name: string): boolean {
    if (hasNodeCallback(call) && !listens(name)) return true;
    const result = this.#resultOf(this.#names.typeAt(call));
    if (result !== 'untyped') return result === 'later';
    const { kind } = userOf(call);
    return kind === SyntaxKind.AwaitExpression || !(EVERYDAY.test(name) || PLAIN_USES.has(kind));
  }

  /** Whether a call gives nothing, or what it gives is dropped. */
  isForEffect(call: Node): boolean {
    if (userOf(call).kind === SyntaxKind.ExpressionStatement) return true;
    return this.#names.typesAt(call).some(({ flags }) => flags & TypeFlags.Void);
  }

  givesBoolean(call: Node): boolean {
    return this.#names.typesAt(call).every(({ flags }) => flags & TypeFlags.BooleanLike);
  }

  /** Whether a method gives an object of the type that it is called on, so that calls can be chained. */
  isChainable(call: Node, receiver: Node): boolean {
    const result = this.#names.typeAt(call);
    return result.isObjectType() && result === this.#names.typeAt(receiver);
  }

  isFunction(expression: Node): boolean {
    return signaturesOf(this.#names.typeAt(expression)).length > 0;
  }

  mayBeFunction(expression: Node): boolean {
    return Boolean(this.#names.typeAt(expression).flags & TypeFlags.Any) || this.isFunction(expression);
  }

  /** For a function that is handed on and not called in place. */
  isAsynchronousFunction(expression: Node): boolean {
    const type = this.#names.typeAt(expression);
    if (type.flags & TypeFlags.Any) return true;
    for (const signature of signaturesOf(type))
      if (this.#resultOf(signature.getReturnType()) !== 'now') return true;
    return false;
  }

  /** For a function that is handed on and not called in place. */
  givesNothing(expression: Node): boolean {
    return this.resultsOf(expression).some(({ flags }) => flags & TypeFlags.Void);
  }

  resultsOf(expression: Node): Type[] {
    return signaturesOf(this.#names.typeAt(expression)).map((one) => one.getReturnType());
  }

  /** Whether a function takes what `fetch` takes. */
  isLikeFetch(expression: Node): boolean {
    const [signature, ...others] = signaturesOf(this.#names.typeAt(expression));
    const options = others.length === 0 ? signature?.getParameters()[1] : undefined;
    return this.#names.typeOf(options)?.getNonNullableType().getSymbol()?.name === 'RequestInit';
  }

  #resultOf(type: Type): Result {
    return remembered(this.#results, type, () => this.#read(type));
  }

  #read(type: Type): Result {
    if (type.flags & UNTYPED) return 'untyped';
    if (type.isUnionType()) {
      const results = type.getTypes().map((member) => this.#resultOf(member));
      return results.includes('later') ? 'later' : results.includes('untyped') ? 'untyped' : 'now';
    }
    if (type.flags & (TypeFlags.Conditional | TypeFlags.IndexedAccess)) return 'untyped';
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return 'now';
    return type.getProperties().some(({ name }) => LATER.test(name)) ? 'later' : 'now';
  }
}

function signaturesOf(type: Type): readonly Signature[] {
  if (!(type.flags & (TypeFlags.Object | TypeFlags.Union | TypeFlags.Intersection))) return [];
  return (type.isUnionType() ? type.getNonNullableType() : type).getCallSignatures();
}

/** Whether the last argument takes the outcome, as `(error, result) => …` and a promise's `resolve` do. */
function hasNodeCallback(call: Node): boolean {
  const last = listed(argumentsOf(call)).at(-1);
  const callback: Parts | undefined = last && unwrap(last);
  return callback?.kind === SyntaxKind.Identifier
    ? /^(?:cb|callback|done|resolve)$/.test(callback.text!)
    : /^_?(?:e|err|error)$/.test(callback?.parameters?.[0]?.name?.text ?? '');
}
