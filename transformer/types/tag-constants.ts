// A tag may name a constant, as in `@maximum MAX_ROWS`, so that the code and the schema share one limit.

import { type Node, SyntaxKind } from 'typescript/ast';
import { type API, type Program, SymbolFlags } from 'typescript/sync';
import { answer, type Ask } from '../project/requests.js';
import { Symbols } from '../project/symbols.js';
import { evaluateSymbol, NotConstant } from '../scan/constants.js';
import type { Doc, DocTag } from './model.js';
import { CONSTRAINTS } from './tags.js';

const NAME = /^(\{@link\s+)?([A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*)\s*\}?(?=\s|$)/;

/** Gives a comment with each constant's value in the place of its name. */
export type WithConstants = (doc: Doc, declaration: Node) => Doc;

export function constantsOf(api: API, program: Program): WithConstants {
  // A comment is read in the middle of other work, whose open questions this must not wait for.
  const symbols = new Symbols(program);
  return (doc, declaration) => {
    if (!doc.tags.some(nameIn)) return doc;
    const tags = doc.tags.map((tag) => {
      const name = nameIn(tag);
      if (!name) return tag;
      const value = answer(api, valueOf(symbols, name, declaration));
      if (tag.name === 'pattern') return asPattern(tag, value);
      return /^(number|string|boolean)$/.test(typeof value) ? { ...tag, text: JSON.stringify(value) } : tag;
    });
    return { ...doc, tags };
  };
}

function asPattern(tag: DocTag, value: unknown): DocTag {
  if (typeof value === 'string') return { ...tag, text: `/${value}/` };
  if (!(value instanceof NotConstant)) return tag;
  // To the evaluator a regular expression is no constant. Any other name gets the link's braces, which no pattern allows.
  const isLiteral = value.node.kind === SyntaxKind.RegularExpressionLiteral;
  return { ...tag, text: isLiteral ? value.node.getText() : `{@link ${nameIn(tag)}}` };
}

/** A word is also a proper pattern or default, so there it names a constant only if it looks like one. */
function nameIn({ name, text }: DocTag): string | undefined {
  const isText = name === 'pattern' || name === 'default';
  const [whole, link, written] = (isText || CONSTRAINTS.has(name) ? NAME.exec(text) : null) ?? [];
  if (!written) return undefined;
  if (isText) return whole === text && (link || /^[A-Z\d_]+$|\./.test(written)) ? written : undefined;
  // Arithmetic is not evaluated, and must not pass for prose.
  const isContinued = /^[^\S\n]*[-*/+]\s*[\dA-Z_]+\b/.test(text.slice(whole!.length));
  return isContinued || CONSTRAINTS.get(name)!.parse(text) ? undefined : written;
}

function* valueOf(symbols: Symbols, name: string, at: Node): Ask<unknown> {
  const { checker } = symbols;
  const [root, ...keys] = name.split('.');
  let symbol = yield* checker.resolveName.gen(root!, SymbolFlags.Value | SymbolFlags.Alias, at);
  while (symbol) {
    if (symbol.flags & SymbolFlags.Alias) symbol = yield* checker.getAliasedSymbol.gen(symbol);
    const isHolder = symbol.flags & (SymbolFlags.Module | SymbolFlags.Enum | SymbolFlags.Class);
    if (!isHolder || keys.length === 0) break;
    symbol = yield* (yield* checker.getTypeOfSymbol.gen(symbol)).getProperty.gen(keys.shift()!);
  }
  let value = symbol && (yield* evaluateSymbol(symbols, symbol, at));
  for (const key of keys)
    value = value instanceof NotConstant ? value : (value as Record<string, unknown> | undefined)?.[key];
  return value;
}
