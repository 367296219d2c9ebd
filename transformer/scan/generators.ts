// The result of an async generator is its last value: what it returns, or else what it last yields.

import { isTypeReferenceNode, type Node } from 'typescript/ast';
import { type Checker, type Type, TypeFlags } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import { unionMembers } from '../project/type-parts.js';
import type { Scan } from './context.js';

export interface LastValue {
  readonly members: readonly Type[];
  /** Absent where it is what one path returns or what another yields. */
  readonly whole?: Type;
  /** Its place in the annotation, which may carry doc tags. */
  readonly written?: Node | undefined;
}

const GENERATOR = /^Async(?:Generator|Iterable|IterableIterator|IteratorObject)$/;

/** `any` and `unknown` are what the type parameter defaults to. */
const NO_VALUE = TypeFlags.Void | TypeFlags.Undefined | TypeFlags.Never | TypeFlags.Any | TypeFlags.Unknown;

/** Gives nothing for a type that is no async generator. */
export function* lastValueOf(
  scan: Scan,
  checker: Checker,
  type: Type,
  annotation: Node | undefined,
): Ask<LastValue | undefined> {
  if (!type.isTypeReference()) return undefined;
  const symbol = yield* type.getSymbol.gen();
  if (!symbol || !GENERATOR.test(symbol.name) || !scan.symbols.isBuiltIn(symbol)) return undefined;
  const [yielded, returned] = (yield* checker.getTypeArguments.gen(type)) as [Type, Type];
  const written =
    annotation && isTypeReferenceNode(annotation) && GENERATOR.test(annotation.typeName.getText())
      ? annotation.typeArguments
      : undefined;

  const endings = yield* unionMembers(returned);
  const values = endings.filter(({ flags }) => !(flags & NO_VALUE));
  if (values.length === endings.length || yielded.flags & TypeFlags.Never)
    return { members: endings, whole: returned, written: written?.[1] };
  const yields = yield* unionMembers(yielded);
  if (values.length === 0) return { members: yields, whole: yielded, written: written?.[0] };
  return { members: [...new Set([...values, ...yields])] };
}
