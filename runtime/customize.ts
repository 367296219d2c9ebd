// Fits tools to a deployment or a request. A bundle has this file only if it imports `customize`.

import { messageOf, ToolError } from './errors.js';
import type { AnyClass, AnyFunction, Unseen } from './marker-types.js';
import { canonical } from './schema/canonical.js';
import { type Checked, formatIssues, type Issue, keysOf, placeOf } from './schema/issues.js';
import { type Fields, fieldOf, isObject } from './schema/kinds.js';
import { checkOf } from './secrets/finder.js';
import { bindTool, bindToolset, type BoundToolset, isToolset } from './tool/bind.js';
import {
  type DynamicTool,
  ORIGIN,
  RegisteredTool,
  type ToolOrigin,
  type ToolSpec,
} from './tool/registered-tool.js';

type PerRequest<Value, Locals> = Value | ((locals: Locals) => Value);

/** Options of `customize`. A function is given the request's `locals`, and must answer at once. */
export interface CustomizeOptions<Locals = Unseen> {
  /** The new name of a single tool. */
  readonly name?: string;
  /** Takes the place of a toolset's prefix, in upper case as that is. It goes before any other name as it is written. */
  readonly prefix?: string;
  /** The new description of a single tool. */
  readonly description?: PerRequest<string, Locals>;
  /** Arguments that the model neither sees nor gives. Of several tools, each gets those that it has. */
  readonly fixed?: Readonly<Record<string, PerRequest<{} | null | undefined, Locals>>>;
  /** Unless this is or returns `true`, the tool is neither offered nor run. */
  readonly enabled?: PerRequest<boolean, Locals>;
}

/** Several tools that `customize` has fitted, for a toolbox's `tools` or `addToolset`. */
export interface CustomizedToolset {
  readonly [ORIGIN]: object;
}

const KINDS: Readonly<Record<keyof CustomizeOptions, readonly string[]>> = {
  name: ['string'],
  prefix: ['string'],
  description: ['string', 'function'],
  fixed: ['object'],
  enabled: ['boolean', 'function'],
};

/** Constants are checked before any toolbox has given its own limit. */
const ANY_DEPTH = 200;

/** A copy of a tool with another name, description or fixed arguments, and with all the same checks. */
export function customize<Locals = Unseen>(
  tool: AnyFunction | AnyClass | DynamicTool,
  options: CustomizeOptions<Locals>,
): DynamicTool;
/** The same for a toolset instance, or for a list of tools and instances. Edges between them stay within the copy. */
export function customize<Locals = Unseen>(
  tools: object,
  options: Omit<CustomizeOptions<Locals>, 'name' | 'description'>,
): CustomizedToolset;
export function customize(target: unknown, options: CustomizeOptions): DynamicTool | CustomizedToolset {
  const isSingle = !Array.isArray(target) && !isToolset(target);
  const tools = [target].flat().flatMap((one) => (isToolset(one) ? bindToolset(one).tools : bindTool(one)));
  checkOptions(options, tools, isSingle);
  const origins = tools.map((tool) => fitted(tool, options));
  if (isSingle) return { name: origins[0]!.name, [ORIGIN]: origins[0]! };

  function bind(): BoundToolset {
    const siblings: RegisteredTool[] = [];
    for (const origin of origins) siblings.push(new RegisteredTool({ ...origin, siblings }));
    return { tools: siblings, requireMarker: false };
  }
  return { [ORIGIN]: bind };
}

/** An option that was passed over, such as a misspelt fixed argument, would leave a choice to the model. */
function checkOptions(options: CustomizeOptions, tools: readonly RegisteredTool[], isSingle: boolean): void {
  for (const [option, value] of Object.entries(options)) {
    const kinds = fieldOf(KINDS, option) as string[] | undefined;
    if (!kinds)
      throw new TypeError(`customize has no option "${option}". Use ${Object.keys(KINDS).join(', ')}.`);
    // A flag that is `undefined` by mistake must not leave a tool on.
    if ((value !== undefined || option === 'enabled') && !kinds.includes(typeof value))
      throw new TypeError(`The option "${option}" of customize must be of type ${kinds.join(' or ')}.`);
  }
  const { name, prefix, description, fixed = {} } = options;
  if (name !== undefined && prefix !== undefined)
    throw new TypeError('Give customize a name or a prefix, not both.');
  if (!isSingle && (name ?? description) !== undefined)
    throw new TypeError('Only a single tool takes a name or a description. Give several tools a prefix.');
  const unknown = Object.keys(fixed).find((key) => !tools.some((tool) => takes(tool, key)));
  if (unknown !== undefined) {
    const owner = isSingle ? tools[0]!.name : 'any of these tools';
    throw new TypeError(
      `"${unknown}" cannot be fixed, as it is not an argument that a model gives to ${owner}.`,
    );
  }
}

function takes({ entry }: RegisteredTool, key: string): boolean {
  return Object.hasOwn(entry.inputSchema.properties ?? {}, key);
}

function valueFor(option: unknown, locals: unknown): unknown {
  return typeof option === 'function' ? option(locals) : option;
}

/** Tools are also listed where there are no locals, as when a server starts, and a function of them then throws. */
function unlessThrown(option: unknown, locals: unknown): unknown {
  try {
    return valueFor(option, locals);
  } catch {
    return undefined;
  }
}

function fitted(tool: RegisteredTool, options: CustomizeOptions): ToolOrigin {
  const { description, enabled = true } = options;
  const { origin } = tool;
  const name = nameOf(tool, options);
  const fixed = Object.entries(options.fixed ?? {}).filter(([key]) => takes(tool, key));
  const constants = Object.fromEntries(fixed.filter(([, value]) => typeof value !== 'function'));
  // A tool that reads `locals` can be validated only in a request.
  const faults =
    fixed[0] && !origin.describe ? faultsIn(constants, tool.validate(constants, false, ANY_DEPTH)) : [];
  if (faults[0]) throw new TypeError(`A fixed argument of ${name} is invalid:\n${formatIssues(faults)}`);

  const isEnabled = (locals: unknown): boolean => unlessThrown(enabled, locals) === true;

  function checkEnabled(locals: unknown): void {
    if (!isEnabled(locals))
      throw new ToolError('permission_denied', `${name} is not enabled for this request. Do not retry.`);
  }

  function describe(locals: unknown): string | null {
    const inherited = origin.describe ? origin.describe(locals) : tool.entry.description;
    if (inherited === null || !isEnabled(locals)) return null;
    const text = unlessThrown(description, locals);
    return typeof text === 'string' ? text : inherited;
  }

  const readsLocals = [description, ...fixed.map(([, value]) => value)].some(
    (one) => typeof one === 'function',
  );
  const { description: _own, ...otherCallbacks } = origin.aiCallbacks ?? {};
  return {
    ...origin,
    name,
    source: undefined,
    // An MCP server's next list would replace the copy with a tool that has nothing fixed.
    onAdded: undefined,
    ...(origin.aiCallbacks && description !== undefined && { aiCallbacks: otherCallbacks }),
    spec: () => specOf(origin.spec(), name, description, Object.fromEntries(fixed)),
    ...((origin.describe || enabled !== true || readsLocals) && { describe }),
    ...((fixed[0] || enabled !== true) && {
      validate(args, maxDepth, locals) {
        checkEnabled(locals);
        return withFixed(name, args, fixed, locals, (all) => tool.validate(all, false, maxDepth, locals));
      },
    }),
    ...(enabled !== true && {
      // The tool may have been switched off while the call waited for a person.
      body(values) {
        checkEnabled(values.context().locals);
        return origin.body!(values);
      },
    }),
  };
}

function nameOf(
  { name: old, spec: { shortName } }: RegisteredTool,
  { name = old, prefix }: CustomizeOptions,
): string {
  if (prefix !== undefined)
    name = [shortName ? prefix.toUpperCase() : prefix, shortName ?? old].filter(Boolean).join('_');
  if (!/^[\w-]{1,64}$/.test(name))
    throw new TypeError(`A tool's name must be 1 to 64 letters, digits, _ or -, and "${name}" is not.`);
  return name;
}

function specOf(spec: ToolSpec, name: string, description: unknown, fixed: Fields): ToolSpec {
  const { id, hash, inputSchema } = spec.entry;
  // Edges find the copy under the old id, but prefer the original, and refuse to choose between two copies.
  const entry = {
    ...spec.entry,
    id: `${id}~${name}`,
    name,
    ...(typeof description === 'string' && { description }),
  };
  const renamed = { ...spec, entry, aliases: [id, ...(spec.aliases ?? [])] };
  const keys = Object.keys(fixed);
  if (keys.length === 0) return renamed;
  const { properties = {}, required } = inputSchema;
  const visible = {
    ...inputSchema,
    properties: Object.fromEntries(Object.entries(properties).filter(([key]) => !keys.includes(key))),
    ...(required && { required: required.filter((key) => !keys.includes(key)) }),
  };
  return {
    ...renamed,
    // A call that was paused under other fixed values is then validated again.
    entry: {
      ...entry,
      inputSchema: visible,
      fixed: [...(entry.fixed ?? []), ...keys],
      hash: `${hash}~${checkOf(canonical([keys, fixed])).toString(36)}`,
    },
    input: spec.input ?? inputSchema,
  };
}

/**
 * The fixed values join the arguments as a call is admitted. So rules and approvals see them, and a call that has
 * paused keeps the values that a person was shown.
 */
function withFixed(
  name: string,
  args: object,
  fixed: readonly (readonly [key: string, value: unknown])[],
  locals: unknown,
  validate: (args: object) => Checked,
): Checked {
  if (!isObject(args)) return { ok: false, issues: [{ expectation: 'expected an object' }] };
  const hostsFault = (why: string): ToolError =>
    new ToolError(
      'tool_failed',
      `${name} did not run, as the host gave it an invalid argument. Tell the user.\n${why}`,
    );
  const values = Object.fromEntries(
    fixed.map(([key, value]) => {
      try {
        return [key, valueFor(value, locals)];
      } catch (thrown) {
        throw hostsFault(`${key}: ${messageOf(thrown)}`);
      }
    }),
  );
  const checked = validate({ ...args, ...values });
  const faults = faultsIn(values, checked);
  if (faults[0]) throw hostsFault(formatIssues(faults));
  if (!checked.ok) return checked;
  // Admitted arguments are validated again after an edit or a deploy, and hold the fixed values by then.
  const isOther = (key: string): boolean =>
    Object.hasOwn(args, key) && canonical(args[key]) !== canonical((checked.value as Fields)[key]);
  const issues = Object.keys(values)
    .filter(isOther)
    .map((key) => ({ at: placeOf([key]), expectation: 'unknown property; leave it out' }));
  return issues[0] ? { ok: false, issues } : checked;
}

/** A fixed argument that is absent counts as a fault even if it is optional, as the tool would run without its scope. */
function faultsIn(values: Fields, checked: Checked): Issue[] {
  const valid = (checked.ok ? checked.value : values) as Fields;
  const absent = Object.keys(values).filter((key) => valid[key] === undefined);
  if (absent[0] !== undefined)
    return absent.map((key) => ({ at: placeOf([key]), expectation: 'has no value' }));
  return checked.ok ? [] : checked.issues.filter(({ at }) => at && Object.hasOwn(values, keysOf(at)[0]!));
}
