import { hash } from 'node:crypto';
import type { ListedTool } from '../../../runtime/adapters/dynamic/mcp-client.js';
import { mended } from '../../../runtime/adapters/dynamic/json-schema.js';
import { freeKey } from '../../../runtime/adapters/dynamic/mcp-results.js';
import { treatmentOf } from '../../../runtime/adapters/dynamic/mcp-tools.js';
import { toolNames } from '../../../runtime/adapters/dynamic/names.js';
import { canonical } from '../../../runtime/schema/canonical.js';
import { type Fields, isObject } from '../../../runtime/schema/kinds.js';
import { identifierOf, TypeWriter, uniqueIn } from './type-text.js';

/** Begins the line that `--check` reads, so that the rest of the file may be edited and formatted. */
const FINGERPRINTS = '// toolwright import --check: ';

export interface ToolsetSettings {
  readonly className: string;
  readonly prefix?: string;
  readonly isTrusted: boolean;
}

/** A module with a toolset whose methods call the server's tools. */
export function toolsetText(
  tools: readonly ListedTool[],
  { className, prefix, isTrusted }: ToolsetSettings,
): string {
  const types = new TypeWriter([className, 'ToolContext', 'McpClient']);
  const methods = new Set(['constructor', 'client', 'then']);
  const names = toolNames(tools.map(({ name }) => name));
  const members = tools.map((tool) => {
    const { name, title, description } = tool;
    const inputSchema = mended(tool.inputSchema);
    const treatment = treatmentOf(tool, isTrusted);
    const options = JSON.stringify({ title, description: description ?? '', ...treatment }, undefined, 2);
    // A tool's input is one object, whatever else its schema says of it.
    const { properties, required, additionalProperties, $defs, definitions } = inputSchema;
    const hasInput = isObject(properties) && Object.keys(properties).length > 0;
    const isOpen =
      !hasInput &&
      (!!additionalProperties ||
        !!(inputSchema.anyOf ?? inputSchema.oneOf ?? inputSchema.allOf ?? inputSchema.$ref));
    const shape = { type: 'object', properties, required, additionalProperties, $defs, definitions };
    const input = hasInput || isOpen ? `{ ...args }: ${types.declare(`${name} input`, shape)}, ` : '';
    const output = tool.outputSchema
      ? types.declare(`${name} output`, resultOf(mended(tool.outputSchema)))
      : 'unknown';
    const isWrite = treatment.permissions[0] === 'write';
    return [
      `@toolify(${options.replace(/^ {2}"(\w+)":/gm, '  $1:').replace(/\[\s+("\w+")\s+\]/, '[$1]')})`,
      `${uniqueIn(methods, identifierOf(names.get(name)!))}(${input}context: ToolContext): Promise<${output}> {`,
      `  return callMcpTool(this.client, ${JSON.stringify(name)}, ${input ? 'args' : '{}'}, context, ${isWrite});`,
      '}',
    ]
      .join('\n')
      .replace(/^|(?<=\n)/g, '  ');
  });
  const fingerprints = JSON.stringify(fingerprintsOf(tools)).replace(
    /[\u2028\u2029]/g,
    (end) => `\\u${end.charCodeAt(0).toString(16)}`,
  );
  return `${[
    `// Written by \`toolwright import\` from the tools of an MCP server.\n${FINGERPRINTS}${fingerprints}`,
    `import { type ToolContext, toolify, toolset } from 'toolwright';\nimport { callMcpTool, type McpClient } from 'toolwright/dynamic';`,
    ...types.declarations,
    `@toolset${prefix ? `({ prefix: ${JSON.stringify(prefix)} })` : ''}\nexport class ${className} {\n  private readonly client: McpClient;`,
    '  constructor(client: McpClient) {\n    this.client = client;\n  }',
    ...members,
  ].join('\n\n')}\n}\n`;
}

/** What `callMcpTool` gives: always an object, with what the server sent beside its structured content. */
function resultOf(schema: Fields): Fields {
  const { $defs, definitions, ...result } = schema;
  const isBare = schema.type !== undefined && ![schema.type].flat().includes('object');
  const whole: Fields = isBare
    ? { properties: { result }, required: ['result'], $defs, definitions }
    : schema;
  if (!isObject(whole.properties) || Object.keys(whole.properties).length === 0) return whole;
  const properties = { ...whole.properties };
  for (const key of ['notes', 'attachments']) properties[freeKey(key, properties)] = { type: 'array' };
  return { ...whole, properties };
}

/** How the server's tools differ from those that `text` was written from. Nothing if it is no such file. */
export function changesSince(text: string, tools: readonly ListedTool[]): string[] | undefined {
  const line = text.split('\n').find((one) => one.includes(FINGERPRINTS));
  if (!line) return undefined;
  const before = new Map(Object.entries(JSON.parse(line.slice(line.indexOf('{'))) as Record<string, string>));
  const now = new Map(Object.entries(fingerprintsOf(tools)));
  return [...new Set([...before.keys(), ...now.keys()])].flatMap((name) => {
    if (before.get(name) === now.get(name)) return [];
    return `${name}: ${!before.has(name) ? 'new' : now.has(name) ? 'its schemas, description or hints have changed' : 'gone'}`;
  });
}

function fingerprintsOf(tools: readonly ListedTool[]): Record<string, string> {
  return Object.fromEntries(
    tools.map(({ name, title, description, inputSchema, outputSchema, annotations }) => [
      name,
      hash('sha256', canonical([title, description, inputSchema, outputSchema, annotations])).slice(0, 32),
    ]),
  );
}
