// The part of a tool's data that follows from the tool alone.

import type { InjectedParameter, ToolData } from '../../runtime/compiled.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { CheckedTool } from '../check/tool.js';
import { alternativesOf } from '../types/alternatives.js';
import { enforcedOf } from '../types/field-docs.js';
import type { TypeModel } from '../types/model.js';
import { guardOf } from './guard.js';
import { asPublished } from './inherited.js';
import { exactSchemaOf, type Schemas, schemasOf } from './schema.js';
import { trimmingSchemaOf } from './trimming.js';

export interface Contract {
  readonly input: Schemas;
  readonly output: Schemas | undefined;
  readonly guard: string;
  readonly data: Omit<ToolData, 'entry' | 'names' | 'byName'>;
}

export function contractOf(tool: CheckedTool): Contract {
  const { declaration } = tool;
  const { published } = declaration;
  const typedInput = inputSchemasOf(tool.input);
  const input = published ? asPublished(published.inputSchema, typedInput) : typedInput;
  const result = tool.output && alternativesOf(tool.output);
  const typedOutput = result?.present[0] && schemasOf(tool.output!, 'result');
  const output: Schemas | undefined =
    declaration.output.kind === 'schema'
      ? {
          published: declaration.output.schema,
          exact: trimmingSchemaOf(declaration.output.schema),
          differ: true,
        }
      : published?.outputSchema
        ? asPublished(published.outputSchema, typedOutput)
        : typedOutput;

  const injected: [string, InjectedParameter][] = [];
  const optionalPrivate: string[] = [];
  for (const edge of declaration.edges) {
    const argument =
      'arg' in edge ? declaration.arguments.find(({ name }) => name === edge.arg.value) : undefined;
    // The edges of a list of producers all fill one parameter.
    if (!argument || injected.some(([name]) => name === argument.name)) continue;
    const optional = argument.optional || alternativesOf(argument.type).optional;
    if (edge.kind === 'privateData') {
      if (argument.optional) optionalPrivate.push(argument.name);
      continue;
    }
    const schema: JsonSchema = exactSchemaOf(enforcedOf(argument.type));
    const isEmail = tool.interrupts.get(edge)?.inputType === 'email' && schema.type === 'string';
    injected.push([
      argument.name,
      { schema: isEmail ? { ...schema, format: 'email' } : schema, ...(optional && { optional }) },
    ]);
  }
  const context = declaration.arguments.filter(({ isContext }) => isContext).map(({ name }) => name);
  const aliases = declaration.aliases.flatMap(({ id }) => id ?? []);
  return {
    input,
    output,
    guard: guardOf(input.exact),
    data: {
      parameters: declaration.parameters,
      ...(declaration.fields && { fields: declaration.fields }),
      ...(context.length > 0 && { context }),
      ...(input.differ && { input: input.exact }),
      ...(output?.differ && { output: output.exact }),
      ...(output && result?.optional && { optionalOutput: true }),
      ...(injected.length > 0 && { injected: Object.fromEntries(injected) }),
      ...(optionalPrivate.length > 0 && { optionalPrivate }),
      ...(declaration.method && { shortName: declaration.method.shortName }),
      ...(aliases.length > 0 && { aliases }),
    },
  };
}

function inputSchemasOf(input: TypeModel): Schemas {
  const schemas = schemasOf(input, 'input');
  if (input.kind !== 'object' || input.properties.every(({ type }) => enforcedOf(type) === type))
    return schemas;
  const properties = input.properties.map((one) => ({ ...one, type: enforcedOf(one.type) }));
  return { ...schemas, exact: schemasOf({ ...input, properties }, 'input').exact };
}
