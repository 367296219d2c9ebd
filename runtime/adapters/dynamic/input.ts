// Somebody else's schema, as JSON Schema to publish and as a check of arguments.

import { type Schema, type SchemaDraft, Validator } from '@cfworker/json-schema';
import { type Issue, placeOf } from '../../schema/issues.js';
import { type Fields, isObject } from '../../schema/kinds.js';

type Step = PropertyKey | { readonly key: PropertyKey };

export interface Verdict<Value = unknown> {
  readonly value?: Value;
  readonly issues?: readonly { readonly message: string; readonly path?: readonly Step[] }[];
}

/** As much of a Standard Schema, such as one of zod's or ArkType's, as a tool needs. */
export interface StandardInput<Value = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Verdict<Value> | Promise<Verdict<Value>>;
    readonly jsonSchema?: { readonly input: (options: { readonly target: 'draft-2020-12' }) => object };
  };
}

const DRAFTS: readonly (readonly [RegExp, SchemaDraft])[] = [
  [/draft-04/, '4'],
  [/draft-0[67]/, '7'],
  [/2019-09/, '2019-09'],
];

export function standardOf(schema: object): StandardInput['~standard'] | undefined {
  return (schema as Partial<StandardInput>)['~standard'];
}

/** A copy that is plain JSON, and says that the input is an object. */
export function jsonSchemaOf(tool: string, schema: object): Fields {
  const standard = schema && standardOf(schema);
  const json = standard ? standard.jsonSchema?.input({ target: 'draft-2020-12' }) : schema;
  if (standard && !json) {
    throw new TypeError(
      `The inputSchema of ${tool} cannot give its JSON Schema. Use zod 4.2 or later, wrap it in its library's ` +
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
  let validator: Validator | undefined;
  return (args) => {
    const verdict = standard?.validate(args);
    if (verdict && !(verdict instanceof Promise)) return issuesOf(verdict);
    verdict?.catch(() => undefined);
    const draft = DRAFTS.find(([name]) => name.test(String(json.$schema)))?.[1] ?? '2020-12';
    // The validator marks the schema that it is given.
    validator ??= new Validator(structuredClone(json) as Schema, draft);
    const { errors } = validator.validate(JSON.parse(JSON.stringify(args)));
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

export function issuesOf({ issues = [] }: Verdict): Issue[] {
  return issues.map(({ message, path = [] }) => {
    const keys = path.map((step) => (typeof step === 'object' ? step.key : step));
    return {
      at: placeOf(keys.map((key) => (typeof key === 'number' ? key : String(key)))),
      expectation: message,
    };
  });
}

/** One step of a JSON Pointer in a URI's fragment. */
function keyOfPointer(step: string): string | number {
  return /^\d+$/.test(step) ? +step : decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~');
}
