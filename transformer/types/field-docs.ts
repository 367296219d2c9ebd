// `@param options.limit` describes a field of a type for one tool only, so that tool gets a copy of the type.

import { type Doc, type DocTag, documented, IDLE, type TypeModel, UNREAD } from './model.js';
import { constrains } from './tags.js';

/** Marks a constraint that has nothing to constrain. */
export function idle(tag: DocTag): DocTag {
  const text = 'Move it to the doc comment of a parameter, a property or a type alias.';
  return tag.name === UNREAD ? tag : { ...tag, name: IDLE, text };
}

/** `steps` are names of properties, and `[]` for the elements of an array. */
export function documentedAt(type: TypeModel, steps: readonly string[], doc: Doc): TypeModel {
  const enforced = constrains(doc) ? copyOf(enforcedOf(type), steps, doc) : enforcedOf(type);
  return copyOf(type, steps, doc, enforced);
}

/** An input's type without the copies that only carry prose. A copy unrolls a recursive type, which would change a hash. */
export function enforcedOf(type: TypeModel): TypeModel {
  return (type.kind === 'reference' && type.definition.enforced) || type;
}

function copyOf(type: TypeModel, steps: readonly string[], doc: Doc, enforced?: TypeModel): TypeModel {
  let copy: TypeModel | undefined;
  // The definitions in `type` may still be being read, so the copy is made when it is first asked for.
  const definition = {
    name: undefined,
    enforced,
    get type(): TypeModel {
      return (copy ??=
        copied(type, steps, doc, new Set()) ??
        documented(type, { description: '', tags: doc.tags.map(idle) }));
    },
  };
  return { kind: 'reference', definition };
}

/** Gives nothing if no member of the type has the field. */
function copied(
  type: TypeModel,
  steps: readonly string[],
  doc: Doc,
  open: Set<TypeModel>,
): TypeModel | undefined {
  const [step, ...rest] = steps;
  if (step === undefined) return documented(type, doc);
  if (open.has(type)) return undefined;
  const same = (inner: TypeModel): TypeModel | undefined =>
    copied(inner, steps, doc, new Set(open).add(type));
  if (type.kind === 'reference') return same(type.definition.type);
  if (type.kind === 'documented') {
    const inner = same(type.type);
    return inner && { ...type, type: inner };
  }
  if (type.kind === 'union') {
    const members = type.members.map(same);
    if (!members.some(Boolean)) return undefined;
    return { ...type, members: members.map((member, index) => member ?? type.members[index]!) };
  }
  if (type.kind === 'array') {
    const element = step === '[]' ? copied(type.element, rest, doc, new Set()) : same(type.element);
    return element && { ...type, element };
  }
  if (type.kind !== 'object') return undefined;
  const field = type.properties.find(({ name }) => name === step);
  const inner = field && copied(field.type, rest, doc, new Set());
  return (
    inner && {
      ...type,
      properties: type.properties.map((one) => (one === field ? { ...one, type: inner } : one)),
    }
  );
}
