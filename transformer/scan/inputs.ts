// What parameters, destructured properties and the fields of a class tool have in common.

import { isTypeReferenceNode, type Node, SyntaxKind } from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync';
import type { Argument, Signature } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each } from '../project/requests.js';
import { unionMembers } from '../project/type-parts.js';
import { lostBase } from '../types/lost-bases.js';
import { documented, type TypeModel } from '../types/model.js';
import { type Inside, membersByName } from '../types/parts.js';
import { readProperties } from '../types/properties.js';
import { newPath } from '../types/reading.js';
import { evaluate, NotConstant } from './constants.js';
import type { Scan } from './context.js';
import type { ParameterDocs } from '../types/parameter-docs.js';

export interface Inputs {
  readonly scan: Scan;
  readonly docs: ParameterDocs;
  /** The names whose types are never converted. */
  readonly unread: ReadonlySet<string>;
}

export type Field = Omit<Argument, 'location'>;

export function mayNameContext(type: Node): boolean {
  if (type.kind === SyntaxKind.UnionType) return Boolean(type.forEachChild(mayNameContext));
  return isTypeReferenceNode(type) || type.kind === SyntaxKind.ImportType;
}

/** `written` spares the checker where it settles the question; otherwise `checked` gives the type. */
export function* isContextAt(scan: Scan, written: Node | undefined, checked: () => Ask<Type>): Ask<boolean> {
  if (written && !mayNameContext(written)) return false;
  const symbol =
    written && isTypeReferenceNode(written) ? yield* scan.symbols.typeNamed(written.typeName) : undefined;
  if (symbol && symbol.flags & SymbolFlags.Interface)
    return yield* scan.symbols.isOurs(symbol, 'ToolContext');
  const type = yield* checked();
  const members = yield* unionMembers(type);
  const present = members.filter(({ flags }) => !(flags & TypeFlags.Undefined));
  return present.length === 1 && (yield* scan.symbols.isOurType(present[0]!, 'ToolContext'));
}

/** A constant initializer is the `default` of the schema. */
export function* withDefault(scan: Scan, type: TypeModel, initializer: Node | undefined): Ask<TypeModel> {
  const value = initializer && (yield* evaluate(scan.symbols, initializer));
  if (value === undefined || value instanceof NotConstant) return type;
  const tag = { name: 'default', text: JSON.stringify(value), location: scan.symbols.locate(initializer!) };
  return documented(type, { description: '', tags: [tag] }, true);
}

export function unsupported(scan: Scan, node: Node, problem: string): Signature {
  const advice = 'Give the parameter a name, and take it apart in the body.';
  scan.report(diagnostic('unsupported_signature', scan.symbols.locate(node), { problem, advice }));
  return { arguments: [], parameters: [] };
}

/** The properties of a destructured parameter or of a class tool. */
export function* readFields(
  { scan, unread }: Inputs,
  symbols: readonly TsSymbol[],
  inside: Inside,
  path = newPath(),
): Ask<Field[]> {
  const contexts = yield* each(symbols, (symbol) =>
    isContextAt(scan, undefined, () => scan.symbols.checker.getTypeOfSymbol.gen(symbol)),
  );
  const skipped = new Set(symbols.filter(({ name }, index) => contexts[index] || unread.has(name)));
  const members = yield* membersByName(scan.types, inside);
  const properties = yield* readProperties(scan.types, symbols, inside, members, path, skipped);
  const lost = yield* lostBase(scan.symbols, undefined, symbols);
  if (lost) properties[0] = { ...properties[0]!, type: lost };
  const contextNames = new Set(symbols.filter((_, index) => contexts[index]).map(({ name }) => name));
  return properties.map((property) =>
    contextNames.has(property.name) ? { ...property, isContext: true } : property,
  );
}
