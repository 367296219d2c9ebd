import { SymbolFlags, type Type } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { literalOf } from '../project/type-parts.js';

const MAX_DEPTH = 16;

/** The one value of a type, which is all that a declaration file keeps of an `as const`. */
export function* declaredConstant(symbols: Symbols, type: Type, depth = 0): Ask<unknown> {
  const literal = literalOf(type);
  if (literal !== undefined || !type.isObjectType() || depth > MAX_DEPTH) return literal;
  const { checker } = symbols;
  if (type.isTupleType()) {
    const values = yield* each(yield* checker.getTypeArguments.gen(type), (one) =>
      declaredConstant(symbols, one, depth + 1),
    );
    return values.includes(undefined) ? undefined : values;
  }
  const properties = yield* type.getProperties.gen();
  if (properties.length === 0 || properties.some(({ flags }) => flags & SymbolFlags.Method)) return undefined;
  const values = yield* each(properties, function* (property) {
    return yield* declaredConstant(symbols, yield* checker.getTypeOfSymbol.gen(property), depth + 1);
  });
  return values.includes(undefined)
    ? undefined
    : Object.fromEntries(properties.map(({ name }, at) => [name, values[at]]));
}
