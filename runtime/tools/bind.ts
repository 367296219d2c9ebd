// Reads the compiler's records off functions, classes and instances.

import {
  COMPILED,
  COMPILED_VERSION,
  type CompiledClass,
  type CompiledFunction,
  type LiveParts,
  type ToolData,
} from '../compiled.js';
import { notCompiled } from './function-tool.js';
import { assignFields, positional } from './parameters.js';
import { RegisteredTool, type Values } from './registered-tool.js';

type Carrier = { readonly name?: string; readonly [COMPILED]?: unknown };
type Instance = Record<string, unknown>;
type Method = (...args: unknown[]) => unknown;

/** A function tool, a class tool, or the bare record of an unmarked function. */
export function bindTool(value: unknown): RegisteredTool {
  const record = recordOf(isBareRecord(value) ? { [COMPILED]: value } : value);
  if (record && 'body' in record) {
    return new RegisteredTool(record, {
      live: record,
      source: isBareRecord(value) ? record.body : value,
      body: (values, data) => record.body.apply(undefined, positional(values, data)),
    });
  }
  if (record?.tool) {
    return new RegisteredTool(record.tool, {
      live: record.tool,
      source: value,
      body: (values, data) => runClassTool(new (value as new () => Instance)(), values, data),
    });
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
    const binding = {
      live: liveParts(lineage, method),
      source: owner[method],
      siblings: tools,
      body: (values: Values, data: ToolData) => owner[method]!(...positional(values, data)),
    };
    tools.push(new RegisteredTool(compiled, binding));
  }
  return { tools, requireMarker: toolset.requireMarker !== false };
}

export function isToolset(value: unknown): boolean {
  return typeof value === 'object' && lineageOf(value).some((record) => record.tools);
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
  if (Array.isArray(value)) return new TypeError('A list is not a tool. Spread it.');
  if (typeof value !== 'object' || !value) return new TypeError(`${String(value)} is not a tool.`);
  return notCompiled(`The class "${value.constructor?.name}", if it has @toolset,`);
}

function runClassTool(instance: Instance, values: Values, data: ToolData): unknown {
  assignFields(instance, data.fields ?? [], values);
  return typeof instance.run === 'function' ? instance.run(...positional(values, data)) : { ...instance };
}
