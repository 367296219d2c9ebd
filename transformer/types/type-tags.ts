// typia writes constraints as types, as in `number & Maximum<20>`. They are read as the doc tags of the same names.

import type { IntersectionType, Type } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { type DocTag, documented, type Doc, type TypeModel, UNREAD } from './model.js';
import type { Reading } from './reading.js';
import { CONSTRAINTS } from './tags.js';

const KEY = 'typia.tag';

/** Both members of `boolean & Default<true>` must get the same comment. */
const docs = new WeakMap<Type, Doc>();

/** `read` reads the intersection without its tags. */
export function* withTypeTags(
  reader: Reading,
  type: IntersectionType,
  read: () => Ask<TypeModel>,
): Ask<TypeModel> {
  const parts = yield* type.getTypes.gen();
  const found = yield* each(parts, (part) => docOf(reader, part));
  return found.reduceRight((inner, doc) => documented(inner, doc), yield* read());
}

/** Every value of the primitive fits such a part, so it is no brand. Ask while `withTypeTags` reads. */
export const isTypeTag = (part: Type): boolean => docs.has(part);

function* docOf({ symbols }: Reading, part: Type): Ask<Doc | undefined> {
  const { checker } = symbols;
  const property = part.isObjectType() ? yield* part.getProperty.gen(KEY) : undefined;
  const [declaration] = symbols.declarationsOf(property);
  if (!property || !declaration) return undefined;
  const props = yield* (yield* checker.getTypeOfSymbol.gen(property)).getNonNullableType.gen();
  const [kind = '', value = '', validate] = yield* each(['kind', 'value', 'validate'], function* (name) {
    const field = yield* checker.getTypeOfPropertyOfType.gen(props, name);
    if (!field) return undefined;
    // The checker cuts a long literal short when it prints one.
    return field.isStringLiteralType() ? field.value : yield* checker.typeToString.gen(field);
  });
  const location = symbols.locate(declaration);
  const name = kind === 'type' ? 'format' : kind;
  const tags: DocTag[] = [];
  if (CONSTRAINTS.has(name) || name === 'default') {
    // A pattern is taken as it stands, even if it begins and ends with a slash.
    const text =
      name === 'pattern' && value.startsWith('/') ? `/${value}/` : value.replace(/^(-?\d+)n$/, '$1');
    tags.push({ name, text, location, typeTag: kind });
  } else if (validate !== undefined && validate !== 'undefined') {
    tags.push({
      name: UNREAD,
      text: 'Say it with a doc tag, or check it in the tool.',
      location,
      typeTag: kind,
    });
  }
  if (!docs.has(part)) docs.set(part, { description: '', tags });
  return docs.get(part);
}
