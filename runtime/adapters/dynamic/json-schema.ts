// Somebody else's JSON Schema. Many are written for OpenAPI or for another language's regular expressions, and some are
// simply wrong. Such a schema is read as it was meant, and a part that cannot be read is left for the tool to check.

import {
  dereference,
  type Schema,
  schemaArrayKeyword,
  type SchemaDraft,
  schemaKeyword,
  schemaMapKeyword,
  Validator,
} from '@cfworker/json-schema';
import { type Issue, placeOf } from '../../schema/issues.js';
import { attempt, type Fields, isObject } from '../../schema/kinds.js';

const TYPES: readonly unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** A copy without the flaws for which a validator would refuse good values, or a provider a whole request. */
export function mended(schema: object, isRepeat = false): Fields {
  const root = JSON.parse(JSON.stringify(schema)) as Fields;
  const targets = Object.create(null) as Record<string, Schema>;
  let hasBadIds = false;
  try {
    // This notes in each schema where its `$ref` leads.
    dereference(root, targets);
  } catch {
    // An id is malformed or repeated, which would stop all validation. The schema is read again without its ids.
    hasBadIds = !isRepeat;
  }
  const schemas = new Set<unknown>([root]);
  for (const node of schemas) {
    if (!isObject(node)) continue;
    if (hasBadIds) for (const keyword of ['$id', 'id', '$anchor']) delete node[keyword];
    else if ('$ref' in node && targets[node.__absolute_ref__ as string] === undefined) delete node.$ref;
    mendKeywords(node);
    mendPatterns(node);
    for (const [keyword, value] of Object.entries(node)) {
      const isMap = schemaMapKeyword[keyword] === true && isObject(value);
      if (isMap || schemaKeyword[keyword] === true || schemaArrayKeyword[keyword] === true)
        for (const inner of isMap ? Object.values(value) : [value].flat()) schemas.add(inner);
    }
  }
  return hasBadIds ? mended(root, true) : (JSON.parse(JSON.stringify(root)) as Fields);
}

function mendKeywords(node: Fields): void {
  for (const [keyword, value] of Object.entries(node)) {
    const isList = /^(required|enum|anyOf|oneOf|allOf)$/.test(keyword);
    if (isList ? !Array.isArray(value) : value === null && !/^(const|default)$/.test(keyword))
      delete node[keyword];
  }
  if (![node.type].flat().every((type) => TYPES.includes(type))) delete node.type;
  if (node.nullable === true) {
    const { type, enum: values, anyOf, oneOf, allOf, $ref } = node;
    delete node.nullable;
    if (type) node.type = [...new Set([type, 'null'].flat())];
    if (Array.isArray(values) && !values.includes(null)) values.push(null);
    if (anyOf ?? oneOf ?? allOf ?? $ref) {
      for (const keyword of ['oneOf', 'allOf', '$ref']) delete node[keyword];
      node.anyOf = [{ anyOf, oneOf, allOf, $ref }, { type: 'null' }];
    }
  }
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (node[flag] === true) [node[flag], node[bound]] = [node[bound], undefined];
    else if (node[flag] === false) delete node[flag];
  }
}

function mendPatterns(node: Fields): void {
  const { pattern, patternProperties, description = '' } = node as Schema;
  if (pattern !== undefined) {
    node.pattern = unicodePattern(String(pattern));
    if (node.pattern === undefined) node.description = `${description} (pattern: ${pattern})`.trim();
  }
  if (!isObject(patternProperties)) return;
  const entries = Object.entries(patternProperties).map(([key, value]) => [unicodePattern(key), value]);
  node.patternProperties = Object.fromEntries(entries.filter(([key]) => key !== undefined));
  if (entries.some(([key]) => key === undefined)) delete node.additionalProperties;
}

/** The same pattern in a form that the `u` flag allows, which forbids `\:` and `[\w-.]`. Nothing if there is none. */
function unicodePattern(pattern: string): string | undefined {
  const escaped = pattern.replace(/(\\[dsw])-|-(?=\\[dsw])|\\([^a-z\d])|\\./gi, (all, set, sign) => {
    if (sign) return /[ -~]/.test(sign) ? `\\x${(sign as string).charCodeAt(0).toString(16)}` : sign;
    return all.endsWith('-') ? `${set ?? ''}\\x2d` : all;
  });
  return [pattern, escaped].find((source) => attempt(() => RegExp(source, 'u')));
}

/** What is wrong with a value, by a schema that has been mended. */
export function validatorOf(schema: Fields): (value: unknown) => Issue[] {
  let validator: Validator | undefined;
  return (value) => {
    const json: unknown = JSON.parse(JSON.stringify(value));
    let errors;
    try {
      // The validator marks the schema that it is given.
      validator ??= new Validator(structuredClone(schema) as Schema, draftOf(String(schema.$schema)));
      ({ errors } = validator.validate(json));
    } catch (thrown) {
      // It cannot take a key with half of a surrogate pair. Any other failure is the schema's fault, not the value's.
      return validator && thrown instanceof URIError
        ? [{ expectation: 'expected keys in valid Unicode' }]
        : [];
    }
    // Each error is also reported for everything around it.
    const innermost = errors.filter(
      ({ keywordLocation: at }, index) => !errors[index + 1]?.keywordLocation.startsWith(`${at}/`),
    );
    return innermost.map(({ instanceLocation, error }) => ({
      at: placeOf(instanceLocation.split('/').slice(1).map(keyOfPointer)),
      expectation: error,
    }));
  };
}

/** Once its bounds are mended, a schema of draft 4 reads as one of draft 7. */
function draftOf(uri: string): SchemaDraft {
  if (/draft-0[467]/.test(uri)) return '7';
  return uri.includes('2019-09') ? '2019-09' : '2020-12';
}

/** One step of a JSON Pointer in a URI's fragment. */
function keyOfPointer(step: string): string | number {
  return /^\d+$/.test(step) ? +step : decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~');
}
