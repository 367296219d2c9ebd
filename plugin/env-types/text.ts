// Writes the tools' schemas as TypeScript types. They import nothing, so a tool need not be exported to be typed.

import type { ManifestTool } from '../../runtime/manifest.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import { isRepeatable } from '../../runtime/tool/registered-tool.js';
import type { Compilation } from '../../transformer/index.js';

// ESLint warns of a directive that silences nothing, so the file breaks one rule on purpose.
const HEADER = `// Written by \`toolwright types\`, and kept fresh by each build. Do not edit.
/* eslint-disable */
/* eslint max-lines: ["error", 3] -- so that the line above is never unused */
`;

export function envText({ manifest, exact }: Pick<Compilation, 'manifest' | 'exact'>): string {
  const aliases: string[] = [];
  const byId = new Map(manifest.tools.map((tool) => [tool.id, tool]));
  // A producer's input is an alias, so that a chain of any length is written once.
  const producers = new Map<ManifestTool, string>();
  const namingsOf = (id: string): string[] => {
    const producer = byId.get(id);
    // The arguments of a producer in another package are not known here.
    if (!producer) return ['{ [key: string]: unknown }'];
    if (!isRepeatable(producer)) return [];
    if (!producers.has(producer)) producers.set(producer, `_Arguments${producers.size}`);
    return [producers.get(producer)!];
  };
  const inputOf = ({ id, inputSchema, dependencies }: ManifestTool): string => {
    const namings = new Map<string, string[]>();
    for (const edge of dependencies) {
      if (edge.kind === 'tool')
        namings.set(edge.arg, [...(namings.get(edge.arg) ?? ['string']), ...namingsOf(edge.tool)]);
    }
    const named = [...namings].map(([arg, types]) => `${keyOf(arg)}?: ${types.join(' | ')} | undefined`);
    return typeOf(exact.get(id)?.input ?? inputSchema, 'input', aliases, named);
  };
  const typesOf = (tool: ManifestTool): string => {
    const { id, outputSchema, outputUnchecked, withhold } = tool;
    const { output = outputSchema, optionalOutput, shapesOutput } = exact.get(id) ?? {};
    const result = !output ? 'undefined' : outputUnchecked ? 'unknown' : typeOf(output, 'output', aliases);
    // In place of a result that is withheld or absent, a model is told so in a sentence.
    const shown = withhold || !output ? 'string' : optionalOutput && `${result} | string`;
    const isReshaped = shapesOutput || JSON.stringify(output ?? {}).includes('"native":"Blob"');
    const members = [
      `input: ${inputOf(tool)}`,
      `output: ${result}${optionalOutput ? ' | undefined' : ''}`,
      ...(isReshaped && !withhold ? ['shown: unknown'] : shown ? [`shown: ${shown}`] : []),
    ];
    return `{ ${members.join('; ')} }`;
  };
  // Tools of different toolboxes may share a name.
  const byName = new Map<string, Set<string>>();
  for (const tool of manifest.tools)
    byName.set(tool.name, (byName.get(tool.name) ?? new Set<string>()).add(typesOf(tool)));
  for (const [producer, name] of producers) {
    const type = inputOf(producer);
    aliases.push(`type ${name} = ${type};`);
  }
  const members = [...byName.keys()]
    .sort()
    .map((name) => `      ${JSON.stringify(name)}: ${[...byName.get(name)!].join(' | ')};\n`);
  return `${HEADER}export {};

// prettier-ignore
declare global {
  namespace Toolwright {
    interface Tools {
${members.join('')}    }
  }
}
${aliases.map((alias) => `\n// prettier-ignore\n${alias}\n`).join('')}`;
}

function keyOf(name: string): string {
  return /^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name);
}

/** Each definition of a recursive type becomes an entry of `aliases`. The root object also gets `extraMembers`. */
function typeOf(
  root: JsonSchema,
  side: 'input' | 'output',
  aliases: string[],
  extraMembers: string[] = [],
): string {
  const names = new Map<string, string>();
  const readonly = side === 'input' ? 'readonly ' : '';

  const named = (reference: string): string => {
    if (names.has(reference)) return names.get(reference)!;
    const key = reference.slice('#/$defs/'.length);
    const index = aliases.push('') - 1;
    const name = `_${key.replace(/\W/g, '')}_${index}`;
    names.set(reference, name);
    aliases[index] = `type ${name} = ${write(root.$defs![key]!)};`;
    return name;
  };

  const array = ({ prefixItems = [], items = {}, suffixItems = [], minItems = 0 }: JsonSchema): string => {
    const rest = items && `(${write(items)})[]`;
    if (rest && prefixItems.length + suffixItems.length === 0) return readonly + rest;
    const head = prefixItems.map((item, at) =>
      at < minItems || suffixItems.length > 0 ? write(item) : `(${write(item)})?`,
    );
    return `${readonly}[${[...head, ...(rest ? [`...${rest}`] : []), ...suffixItems.map(write)].join(', ')}]`;
  };

  const object = (schema: JsonSchema): string => {
    const { properties = {}, required = [], patternProperties = {}, additionalProperties = {} } = schema;
    const members = Object.entries(properties).map(([key, value]) => {
      const name = keyOf(key);
      if (required.includes(key)) return `${name}: ${write(value)}`;
      return `${name}?: ${write(value)}${side === 'input' ? ' | undefined' : ''}`;
    });
    if (schema === root) members.push(...extraMembers);
    const others = [
      ...Object.values(patternProperties),
      ...(additionalProperties ? [additionalProperties] : []),
    ];
    if (others.length === 0)
      return members.length === 0 ? '{ [key: string]: never }' : `{ ${members.join('; ')} }`;
    // An index signature must also allow the types of the properties beside it.
    const values = new Set([...others, ...Object.values(properties)].map(write));
    if (Object.keys(properties).length > required.length) values.add('undefined');
    return `{ ${[...members, `[key: string]: ${[...values].join(' | ')}`].join('; ')} }`;
  };

  const write = (schema: JsonSchema): string => {
    const { $ref, anyOf, native, not, type } = schema;
    if ($ref) return named($ref);
    if (anyOf) return anyOf.map(write).join(' | ');
    if (native && side === 'input') return `${native} | string`;
    // A result has these two as the strings that they travel as.
    if (native) return native === 'bigint' || native === 'Uint8Array' ? 'string' : native;
    const literals = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
    if (literals) return literals.map((value) => JSON.stringify(value)).join(' | ');
    if (type === 'array') return array(schema);
    if (type === 'object') return object(schema);
    if (type) return type === 'integer' ? 'number' : type;
    return !not ? 'unknown' : not.type ? '{}' : 'never';
  };

  return write(root);
}
