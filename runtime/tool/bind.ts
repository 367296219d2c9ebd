// Reads the compiler's records off functions, classes and instances, and puts a call's named values where a tool's
// signature wants them.

import {
  COMPILED,
  COMPILED_VERSION,
  type CompiledClass,
  type CompiledFunction,
  type CompiledTool,
  type LiveParts,
  type ToolData,
} from '../compiled.js';
import { type Fields, fieldOf, setField } from '../schema/kinds.js';
import { notCompiled } from './function-tool.js';
import { type DynamicTool, ORIGIN, RegisteredTool, type ToolOrigin, type Values } from './registered-tool.js';

type Carrier = { readonly name?: string; readonly [COMPILED]?: unknown };
type Instance = Record<string, unknown>;
type Method = (...args: unknown[]) => unknown;

/** A function tool, a class tool, a dynamic tool, or the bare record of an unmarked function. */
export function bindTool(value: unknown): RegisteredTool {
  const origin = originOf(value);
  if (typeof origin === 'object') return new RegisteredTool({ ...origin, source: value });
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
  if (record || isToolset(value)) throw notAnInstance(value);
  throw uncompiled(value);
}

/** Every tool of a toolset instance, and whether its class requires markers. */
export interface BoundToolset {
  readonly tools: RegisteredTool[];
  readonly requireMarker: boolean;
}

export function bindToolset(instance: unknown): BoundToolset {
  const bind = originOf(instance);
  if (typeof bind === 'function') return bind();
  if (typeof instance === 'function') throw notAnInstance(instance);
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
  return (
    typeof originOf(value) === 'function' ||
    (typeof value === 'object' && lineageOf(value).some((record) => record.tools))
  );
}

/** A dynamic or customised tool carries either its origin, or a function that binds several tools. */
function originOf(value: unknown): ToolOrigin | (() => BoundToolset) | undefined {
  return (value as Partial<DynamicTool> | undefined)?.[ORIGIN] as ReturnType<typeof originOf>;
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
    // Searching the text spares most tools a parse when they are linked.
    hasNoEdges: !data.includes('"dependencies":[{'),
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
    throw new Error('A tool was compiled by a newer Toolwright. Upgrade the package.');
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
  const own = lineage.find(({ marked }) => marked && Object.hasOwn(marked, method))?.marked![method];
  return { ...own, preconditions: [own, ...lineage].reverse().flatMap((one) => one?.preconditions ?? []) };
}

function notAnInstance(toolset: unknown): Error {
  const { name } = typeof toolset === 'function' ? toolset : (toolset as object).constructor;
  return new TypeError(`Give a toolset to tools or addToolset, as in new ${name}().`);
}

function uncompiled(value: unknown): Error {
  if (typeof value === 'function')
    return notCompiled(`The tool "${value.name}"`, 'Wrap it in toolify(), and add');
  if (Array.isArray(value) || value instanceof Promise)
    return new TypeError('A list is not a tool. Spread it, and await a promise.');
  if (typeof value !== 'object' || !value) return new TypeError(`${String(value)} is not a tool.`);
  if (value.constructor === Object || 'execute' in value || 'invoke' in value || 'inputSchema' in value) {
    return new TypeError(
      `This object is not a tool. Wrap it with dynamicTool or fromAiTools from 'toolwright/dynamic'.`,
    );
  }
  return notCompiled(`The toolset "${value.constructor?.name}"`);
}

function runClassTool(instance: Instance, values: NamedValues, data: ToolData): unknown {
  assignFields(instance, data.fields ?? [], values);
  return typeof instance.run === 'function' ? instance.run(...positional(values, data)) : { ...instance };
}

type NamedValues = Pick<Values, 'args' | 'hidden'>;

function valueOf(name: string, { args, hidden }: NamedValues): unknown {
  return hidden.has(name) ? hidden.get(name) : fieldOf(args, name);
}

/** Sets the fields that have a value. The others keep what their initializers gave them. */
function assignFields(object: Fields, names: readonly string[], values: NamedValues): Fields {
  for (const name of names) {
    const value = valueOf(name, values);
    if (value !== undefined) setField(object, name, value);
  }
  return object;
}

/** Adds the values that a compiled signature takes from the call itself, under the names that it gives them. */
function withContext(values: Values, { entry, context = [] }: ToolData): NamedValues {
  if (entry.dryRunCapable) values.hidden.set('dryRun', values.dryRun);
  for (const name of context) values.hidden.set(name, values.context());
  return values;
}

function positional(values: NamedValues, { parameters }: ToolData): unknown[] {
  let list: unknown[] = [];
  for (const parameter of parameters) {
    if (typeof parameter === 'string') list.push(valueOf(parameter, values));
    else if ('spread' in parameter) list = list.concat(valueOf(parameter.spread, values) ?? []);
    else list.push(parameter.fields === true ? values.args : assignFields({}, parameter.fields, values));
  }
  return list;
}
