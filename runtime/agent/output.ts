// An answer that must fit a schema.

import { clip } from '../errors.js';
import { attempt, type Fields, isObject } from '../schema/kinds.js';
import { formatInWords } from './model/exchange.js';
import type { ModelRequest, ModelSettings, ProviderData } from './model/protocol.js';

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Checked<Value> =
  { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A Standard Schema that also gives its JSON Schema, as those of `schema<T>()`, Zod 4 and ArkType do. */
export interface OutputSchema<Value = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Checked<Value> | Promise<Checked<Value>>;
    readonly jsonSchema: {
      readonly input: (options: { readonly target: 'draft-07' }) => Record<string, unknown>;
    };
  };
}

/** The value of a model's answer, or what to tell the model about it. */
export interface Answer {
  readonly value?: unknown;
  readonly complaint?: string;
}

const MAX_ISSUES = 10;

/**
 * What follows the first passage in which a local model thinks aloud, or nothing if there is none. Only the closing tag
 * is sought, as some chat templates write the opening one for the model.
 */
export function afterThinking(text: string): string | undefined {
  return /[<[]\/think(?:ing)?[>\]](.*)/is.exec(text)?.[1];
}

export class Output {
  /** The schema's own JSON Schema. */
  readonly given: Fields;
  /** What a provider is sent. They take only an object, so any other value is asked for as its `result`. */
  readonly jsonSchema: Fields;
  readonly #standard: OutputSchema['~standard'];
  readonly #isWrapped: boolean;

  constructor(schema: OutputSchema) {
    this.#standard = schema?.['~standard'];
    if (!this.#standard?.jsonSchema)
      throw new TypeError('output must be a Standard JSON Schema, such as schema<T>().');
    const whole = (this.given = this.#standard.jsonSchema.input({ target: 'draft-07' }));
    this.#isWrapped = whole.type !== 'object';
    const moved = JSON.stringify(whole).replaceAll('"$ref":"#"', '"$ref":"#/properties/result"');
    const { $schema, definitions, $defs, ...result } = JSON.parse(moved) as Fields;
    const wrapper = {
      $schema,
      type: 'object',
      properties: { result },
      required: ['result'],
      additionalProperties: false,
      definitions,
      $defs,
    };
    this.jsonSchema = this.#isWrapped ? (JSON.parse(JSON.stringify(wrapper)) as Fields) : whole;
  }

  async read(text: string): Promise<Answer> {
    let json: unknown;
    while ((json = attempt(() => JSON.parse(text.trim().replace(/^```(json)?|```$/gi, '')))) === undefined) {
      const rest = afterThinking(text);
      if (rest === undefined) return { complaint: formatInWords(this.jsonSchema) };
      text = rest;
    }
    const checked = await this.#standard.validate(
      this.#isWrapped && isObject(json) && 'result' in json ? json.result : json,
    );
    if (!checked.issues) return { value: checked.value };
    const lines = checked.issues.slice(0, MAX_ISSUES).map(({ message, path = [] }) => {
      const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
      return clip(`- ${keys.join('.') || 'the answer'}: ${message}`, 300);
    });
    return {
      complaint: `Your answer does not fit its schema. Correct it and give it again.\n${lines.join('\n')}`,
    };
  }
}

/** OpenAI's strict mode refuses a schema with an optional property. The answer is checked here in any case. */
export function answerFormat(
  schema: object,
  { providerOptions = {} }: ModelSettings = {},
): Partial<ModelRequest> {
  const relaxed = (name: string): ProviderData[string] => ({
    strictJsonSchema: false,
    ...providerOptions[name],
  });
  return {
    responseFormat: { type: 'json', schema },
    providerOptions: { ...providerOptions, openai: relaxed('openai'), azure: relaxed('azure') },
  };
}
