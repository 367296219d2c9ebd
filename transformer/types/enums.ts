import { isEnumDeclaration } from 'typescript/ast';
import { type Type, TypeFlags } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import { nameOf, type Primitive } from '../project/syntax.js';
import type { TypeModel } from './model.js';
import type { Reading } from './reading.js';

const letters = (text: string): string => text.toLowerCase().replace(/[\s_.-]/g, '');

/** A literal. That of an enum member keeps what its name and its comment say beyond the value. */
export function* readLiteral(reader: Reading, type: Type, value: Primitive): Ask<TypeModel> {
  const symbol = type.flags & TypeFlags.EnumLiteral ? yield* type.getSymbol.gen() : undefined;
  const [declaration] = reader.symbols.declarationsOf(symbol);
  // The type of an enum's only member is the enum itself.
  const member = declaration && isEnumDeclaration(declaration) ? declaration.members[0] : declaration;
  if (!member) return { kind: 'literal', value };
  const name = nameOf(member) ?? '';
  const meaning = [letters(name) !== letters(String(value)) && name, reader.docs.of(member)?.description]
    .filter(Boolean)
    .join('. ')
    .replace(/\s+/g, ' ');
  return { kind: 'literal', value, ...(meaning && { meaning }) };
}
