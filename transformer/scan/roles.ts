import type { Node } from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags } from 'typescript/sync';
import { type MarkerName, MARKERS } from '../project/candidates.js';
import { type Ask, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { unwrap } from '../project/syntax.js';

/** `register` is the `toolify` method of a toolbox. */
export type Role = MarkerName | 'register' | 'addTool' | 'member' | 'schema';

/** One marker, as a decorator or in a `use` list, called or bare. */
export interface MarkerUse {
  readonly role: Role;
  readonly node: Node;
  readonly callee: Node;
  readonly args: readonly Node[];
  readonly typeArgument: Node | undefined;
}

export const ROLE_NAMES: ReadonlySet<string> = new Set([...MARKERS, 'addTool', 'member', 'schema']);

/** Tells which of this package's functions an expression is, by symbol and never by spelling. */
export class Roles {
  readonly #symbols: Symbols;
  readonly #bySymbol = new Memo<TsSymbol, Role | undefined>();

  constructor(symbols: Symbols) {
    this.#symbols = symbols;
  }

  *of(callee: Node): Ask<Role | undefined> {
    const symbol = yield* this.#symbols.valueNamed(unwrap(callee));
    return symbol && (yield* this.#bySymbol.get(symbol, () => this.#read(symbol)));
  }

  *#read(symbol: TsSymbol): Ask<Role | undefined> {
    // A variable that holds a marker has the marker's own type.
    const holdsValue = symbol.flags & (SymbolFlags.Variable | SymbolFlags.Property);
    const type = holdsValue ? yield* this.#symbols.checker.getTypeOfSymbol.gen(symbol) : undefined;
    const declared = type ? yield* type.getSymbol.gen() : symbol;
    return (yield* this.#symbols.roleOf(declared, ROLE_NAMES)) as Role | undefined;
  }
}
