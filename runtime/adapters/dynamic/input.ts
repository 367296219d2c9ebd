// Somebody else's schema, as JSON Schema to publish and as a check of arguments.

import { mayBeNeighbour } from '../../schema/constraints.js';
import { type Issue, type Place, placeOf } from '../../schema/issues.js';
import { type Fields, isObject, TOO_LARGE } from '../../schema/kinds.js';
import { validatorOf } from './json-schema.js';
import { zodJsonSchema } from './zod.js';

type PathSegment = PropertyKey | { readonly key: PropertyKey };

export interface Validation<Value = unknown> {
  readonly value?: Value;
  readonly issues?: readonly { readonly message: string; readonly path?: readonly PathSegment[] }[];
}

/** As much of a Standard Schema, such as one of zod's or ArkType's, as a tool needs. */
export interface StandardInput<Value = unknown> {
  readonly '~standard': {
    readonly vendor?: string;
    readonly validate: (value: unknown) => Validation<Value> | Promise<Validation<Value>>;
    readonly jsonSchema?: { readonly input: (options: { readonly target: 'draft-2020-12' }) => object };
  };
}

export function standardOf(schema: object): StandardInput['~standard'] | undefined {
  return (schema as Partial<StandardInput>)['~standard'];
}

/** A copy that is plain JSON, and says that the input is an object. */
export function jsonSchemaOf(tool: string, schema: object): Fields {
  const standard = schema && standardOf(schema);
  if (!standard && '_def' in Object(schema))
    throw new TypeError(`The inputSchema of ${tool} needs zod 3.24 or later.`);
  let json = standard ? standard.jsonSchema?.input({ target: 'draft-2020-12' }) : schema;
  if (!json && standard?.vendor === 'zod') json = zodJsonSchema(schema);
  if (standard && !json) {
    throw new TypeError(
      `The inputSchema of ${tool} cannot give its JSON Schema. Wrap it in its library's ` +
        `Standard JSON Schema converter, or give a JSON Schema.`,
    );
  }
  if (!isObject(json) || (json.type ?? 'object') !== 'object')
    throw new TypeError(`The inputSchema of ${tool} must describe an object.`);
  return { ...(JSON.parse(JSON.stringify(json)) as Fields), type: 'object' };
}

/** What is wrong with a call's arguments. A Standard Schema that must be awaited has its say when the call runs. */
export function checkerOf(schema: object, json: Fields): (args: object) => Issue[] {
  const standard = standardOf(schema);
  const validate = validatorOf(json);
  return (args) => {
    const rounded = roundedIn(args);
    if (rounded[0]) return rounded;
    const verdict = standard?.validate(args);
    if (verdict && !(verdict instanceof Promise)) return issuesOf(verdict);
    verdict?.catch(() => undefined);
    return validate(args);
  };
}

/** No other library's schema knows that a transport may have rounded a long id. */
function roundedIn(value: unknown, at?: Place): Issue[] {
  if (typeof value === 'number' && mayBeNeighbour(value)) return [{ at, expectation: `got ${TOO_LARGE}` }];
  if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    roundedIn(inner, { key: Array.isArray(value) ? +key : key, outer: at }),
  );
}

export function issuesOf({ issues = [] }: Validation): Issue[] {
  return issues.map(({ message, path = [] }) => {
    const keys = path.map((step) => (typeof step === 'object' ? step.key : step));
    return {
      at: placeOf(keys.map((key) => (typeof key === 'number' ? key : String(key)))),
      expectation: message,
    };
  });
}
