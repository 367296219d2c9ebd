// The checker sorts unions and forgets most aliases. Hints are what a type's syntax mentions, in source order. They
// give members their order and their descriptions, and never change which values a type allows.

import {
  isEnumMember,
  isIdentifier,
  isMappedTypeNode,
  isPropertyAssignment,
  type Node,
} from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { literalValue, nameOf } from '../project/syntax.js';
import type { Docs } from './docs.js';
import type { Doc } from './model.js';
import { constrains } from './tags.js';

export interface Note {
  readonly doc: Doc;
  /** The member that a tag was meant for may have been filtered out, so a tag that does not fit is let go. */
  readonly lenient: boolean;
}

export type Mention =
  /**
   * A literal or a key, as text. One from a value may be either. Once a helper such as `z.infer` has made another
   * type of the value's, the word orders only what is looked up inside that.
   */
  | { readonly kind: 'word'; readonly text: string; readonly from?: 'value' | 'inside' }
  | { readonly kind: 'keyword'; readonly name: string }
  /** An object, a list, a template or a function, or with a symbol a reference to an interface, a class or `Record`. */
  | { readonly kind: 'shape'; readonly node: Node; readonly scope: Scope; readonly symbol?: TsSymbol }
  /** It stands for whatever the checker makes of `type`, or for the members of a `value`'s type. */
  | { readonly kind: 'opaque'; readonly type?: Node; readonly value?: Node }
  /**
   * It is no member. Its notes went into a helper, so a constraint among them that does not come out was lost. It is
   * `unsure` where a mark may have decided a condition, or where nothing says that a list is still the same one.
   */
  | { readonly kind: 'given'; readonly isUnsure: boolean };

export type Hint = Mention & {
  /** The doc comments on the way to it, outermost first. */
  readonly notes: readonly Note[];
  /** The outermost type around it whose members only the checker knows. */
  readonly within?: Node;
  /** A mapped type was made from it, and says what its properties have become. */
  readonly isSource?: boolean;
};

export type Shape = Hint & { readonly kind: 'shape' };

export type Hints = readonly Hint[];

/** The hints of each type parameter, by its declaration. */
export type Scope = ReadonlyMap<Node, Hints>;

export const NO_SCOPE: Scope = new Map();

/** One walk over syntax. It counts its steps, and gives no more hints once they are spent. */
export interface Walk {
  readonly symbols: Symbols;
  readonly docs: Docs;
  hints(node: Node | undefined, scope: Scope): Ask<Hints>;
  all(nodes: readonly Node[], scope: Scope): Ask<Hints[]>;
  /** The scope inside a generic declaration, for one reference to it. */
  bind(declaration: Node, reference: Node, scope: Scope): Ask<Scope>;
  /** Does work inside a declaration, or gives nothing if the walk is already there. */
  enter<T>(declaration: Node, work: () => Ask<readonly T[]>): Ask<readonly T[]>;
}

export function hint(mention: Mention): Hint {
  return { ...mention, notes: [] };
}

export function word(text: string): Hint {
  return { kind: 'word', text, notes: [] };
}

export function isShape(one: Hint): one is Shape {
  return one.kind === 'shape';
}

export function isMapped(one: Hint): one is Shape {
  return isShape(one) && isMappedTypeNode(one.node);
}

export function noted(hints: Hints, doc: Doc | undefined): Hints {
  return doc
    ? hints.map((one) => ({ ...one, notes: [{ doc, lenient: one.kind === 'opaque' }, ...one.notes] }))
    : hints;
}

/** What stands for these hints once a helper has taken them. */
export function given(hints: Hints, isUnsure = false): Hints {
  return hints.filter(isConstrained).map(({ notes }) => ({ kind: 'given', isUnsure, notes }));
}

export const UNSURE: Hint = hint({ kind: 'given', isUnsure: true });

export function isUnsure(one: Hint): boolean {
  return one.kind === 'given' && one.isUnsure;
}

export function isConstrained({ notes }: Hint): boolean {
  return notes.some(({ doc }) => constrains(doc));
}

export function relaxed(hints: Hints): Hints {
  return hints.map((one) =>
    one.notes.length === 0 ? one : { ...one, notes: one.notes.map(({ doc }) => ({ doc, lenient: true })) },
  );
}

/** Whether a type is written without the type parameters around it. */
export function isClosed(node: Node, scope: Scope): boolean {
  const words = scope.size > 0 ? node.getText().split(/[^\w$]+/) : [];
  return ![...scope.keys()].some((parameter) => words.includes(nameOf(parameter)!));
}

export function typeArgumentsOf(node: Node): readonly Node[] {
  return (node as { typeArguments?: readonly Node[] }).typeArguments ?? [];
}

/** For a type that is inferred from a value: the literals and keys that are written in it. */
export function valueHints(value: Node): Hints {
  const texts = new Set<string>();
  const stack = [value];
  for (let node = stack.pop(); node; node = stack.pop()) {
    const literal = literalValue(node);
    if (literal !== undefined) {
      texts.add(String(literal));
      continue;
    }
    if ((isPropertyAssignment(node) || isEnumMember(node)) && isIdentifier(node.name))
      texts.add(node.name.text);
    const children: Node[] = [];
    node.forEachChild((child) => void children.push(child));
    for (const child of children.reverse()) stack.push(child);
  }
  return [
    ...[...texts].map((text) => hint({ kind: 'word', text, from: 'value' })),
    hint({ kind: 'opaque', value }),
  ];
}

/** Gives equal hints the same short key, so that a type is read once for each way it was written. */
export class HintKeys {
  readonly #ids = new Map<unknown, number>();
  readonly #scopes = new Map<Scope, number>();

  /** Leaves out the notes, which apply around a type and not inside it. */
  *of(walk: Walk, hints: Hints): Ask<number> {
    const keys: string[] = [];
    for (const one of hints) {
      // `Tree<T>` inside `Tree<Count>` is the same type, written the same way.
      const args = isShape(one) && one.symbol ? typeArgumentsOf(one.node) : [];
      keys.push(
        args.length > 0 ? `<${this.#ofAll(yield* walk.all(args, (one as Shape).scope))}>` : this.#inside(one),
      );
    }
    return this.idOf(keys.join());
  }

  #inside(one: Hint): string {
    if (one.kind === 'word') return JSON.stringify(one.text);
    if (one.kind === 'keyword') return one.name;
    if (one.kind === 'given') return '';
    if (one.kind === 'opaque') return one.value ? `v${this.idOf(one.value)}` : '';
    if (one.symbol && typeArgumentsOf(one.node).length === 0) return `${this.idOf(one.symbol)}`;
    if (!this.#scopes.has(one.scope)) this.#scopes.set(one.scope, this.#ofAll([...one.scope.values()]));
    return `${this.idOf(one.node)}:${this.#scopes.get(one.scope)}`;
  }

  #ofAll(lists: readonly Hints[]): number {
    const whole = (one: Hint): string =>
      (one.kind === 'opaque' && one.type ? `o${this.idOf(one.type)}` : this.#inside(one)) +
      one.notes.map(({ doc }) => `@${this.idOf(doc)}`).join('');
    return this.idOf(
      lists
        .map(
          (hints) =>
            `(${hints
              .filter(({ kind }) => kind !== 'given')
              .map(whole)
              .join()})`,
        )
        .join(),
    );
  }

  idOf(thing: unknown): number {
    if (!this.#ids.has(thing)) this.#ids.set(thing, this.#ids.size);
    return this.#ids.get(thing)!;
  }
}
