// Reads the compiler's records off functions, classes and instances.

import {
  COMPILED,
  COMPILED_VERSION,
  type CompiledClass,
  type CompiledFunction,
  type CompiledTool,
  type LiveParts,
  type ToolData,
} from '../compiled.js';
import { type DynamicTool, ORIGIN } from './dynamic.js';
import { notCompiled } from './function-tool.js';
import { assignFields, type NamedValues, positional, withContext } from './parameters.js';
import { RegisteredTool, type ToolOrigin } from './registered-tool.js';

type Carrier = { readonly name?: string; readonly [COMPILED]?: unknown };
type Instance = Record<string, unknown>;
type Method = (...args: unknown[]) => unknown;

/** A function tool, a class tool, a dynamic tool, or the bare record of an unmarked function. */
export function bindTool(value: unknown): RegisteredTool {
  const origin = (value as Partial<DynamicTool> | undefined)?.[ORIGIN] as ToolOrigin | undefined;
  if (origin) return new RegisteredTool({ ...origin, source: value });
  const record = recordOf(isBareRecord(value) ? { [COMPILED]: value } : value);
  if (record && 'body' in record) {
    const source = isBareRecord(value) ? record.body : value;
    return compiledTool(record, { live: record, source }, (values, data) =>
      record.body.apply(undefined, positional(values, data)),
    );
  }
  if (record?.tool) {
    return compiledTool(record.tool, { live: record.tool, source: value }, (values, data) =>
      runClassTool(new (value as new () => Instance)(), values, data),
    );
  }
  if (record || isToolset(value)) {
    throw new TypeError(
      'This is not a single tool. Give an instance of a @toolset class, made with new, to tools or addToolset.',
    );
  }
  throw uncompiled(value);
}

/** Every tool of a toolset instance, and whether its class requires markers. */
export function bindToolset(instance: unknown): { tools: RegisteredTool[]; requireMarker: boolean } {
  if (typeof instance === 'function') {
    throw new TypeError(`addToolset takes an instance, as in new ${instance.name}().`);
  }
  const lineage = lineageOf(instance);
  const toolset = lineage.find((record) => record.tools);
  if (!toolset?.tools) throw uncompiled(instance);
  const tools: RegisteredTool[] = [];
  for (const compiled of toolset.tools) {
    const { method } = compiled;
    const owner = instance as Record<string, Method>;
    const place = { live: liveParts(lineage, method), source: owner[method], siblings: tools };
    tools.push(compiledTool(compiled, place, (values, data) => owner[method]!(...positional(values, data))));
  }
  return { tools, requireMarker: toolset.requireMarker !== false };
}

export function isToolset(value: unknown): boolean {
  return typeof value === 'object' && lineageOf(value).some((record) => record.tools);
}

function compiledTool(
  { name, data, guard }: CompiledTool,
  { live, source, siblings }: Pick<ToolOrigin, 'live' | 'source' | 'siblings'>,
  body: (values: NamedValues, data: ToolData) => unknown,
): RegisteredTool {
  const tool: RegisteredTool = new RegisteredTool({
    name,
    live,
    source,
    siblings,
    guard,
    // The JSON of every edge has the key "tool". Searching for it spares most tools a parse when they are linked.
    hasNoEdges: !data.includes('"tool"'),
    spec() {
      const spec = JSON.parse(data) as ToolData;
      return live.description ? { ...spec, entry: { ...spec.entry, description: live.description } } : spec;
    },
    body: (values) => body(withContext(values, tool.spec as ToolData), tool.spec as ToolData),
  });
  return tool;
}

function isBareRecord(value: unknown): boolean {
  return typeof (value as Carrier | undefined)?.[COMPILED] === 'number';
}

function recordOf(carrier: unknown): CompiledFunction | CompiledClass | undefined {
  const record = (carrier as Carrier | undefined)?.[COMPILED] as CompiledFunction | CompiledClass | undefined;
  if (record && record[COMPILED] > COMPILED_VERSION) {
    throw new Error(
      `A tool was compiled by a newer Toolwright (format ${record[COMPILED]}; this one reads ` +
        `${COMPILED_VERSION}). Upgrade the toolwright package.`,
    );
  }
  if (record?.[COMPILED] === 1)
    throw new Error('A tool was compiled before the first release. Build it again.');
  return record;
}

/** The records of an instance's class and its bases, nearest first. */
function lineageOf(instance: unknown): CompiledClass[] {
  const records: CompiledClass[] = [];
  let type: unknown = (instance as object | undefined)?.constructor;
  for (; typeof type === 'function'; type = Object.getPrototypeOf(type)) {
    if (Object.hasOwn(type, COMPILED)) records.push(recordOf(type)!);
  }
  return records;
}

function liveParts(lineage: readonly CompiledClass[], method: string): LiveParts {
  return lineage.find(({ marked }) => marked && Object.hasOwn(marked, method))?.marked?.[method] ?? {};
}

function uncompiled(value: unknown): Error {
  if (typeof value === 'function')
    return notCompiled(
      `The tool "${value.name}", which needs toolify() unless it is named right where it is added,`,
    );
  if (Array.isArray(value) || value instanceof Promise)
    return new TypeError('A list is not a tool. Spread it, after awaiting it if it is a promise.');
  if (typeof value !== 'object' || !value) return new TypeError(`${String(value)} is not a tool.`);
  if (value.constructor === Object || 'execute' in value || 'invoke' in value || 'inputSchema' in value) {
    return new TypeError(
      `This object is not a Toolwright tool. Wrap another library's tool with dynamicTool or fromAiTools from 'toolwright/dynamic'.`,
    );
  }
  return notCompiled(`The class "${value.constructor?.name}", if it has @toolset,`);
}

function runClassTool(instance: Instance, values: NamedValues, data: ToolData): unknown {
  assignFields(instance, data.fields ?? [], values);
  return typeof instance.run === 'function' ? instance.run(...positional(values, data)) : { ...instance };
}
