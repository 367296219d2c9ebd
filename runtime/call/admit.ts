// The first steps of a call, which need no other call: grants, limits, validation, and the inputs that it names.

import { callError, type CallError, clip, isToolError, messageOf } from '../errors.js';
import type { Limits } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import { formatIssues } from '../schema/issues.js';
import { parseExactly } from '../schema/arguments.js';
import type { Fields } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Vault } from '../secrets/vault.js';
import type { ToolGraph } from '../tool/graph.js';
import { permissionFlags, permissionNames } from '../tool/permissions.js';
import { isReadOnly, type RegisteredTool } from '../tool/registered-tool.js';
import { edges, type Named } from './edges.js';
import type { Executor, ExecutorSource } from './executor.js';
import { type Admission, type Ending, failure } from './job.js';
import { failureOf } from './output.js';

const PLACEHOLDER = /\{\{private:[^}]{0,200}\}\}/;

/** A refused call's arguments are kept only up to these limits. */
const SHOWN = { maxArgumentBytes: 1e5, maxArgumentDepth: 200 };

/** A call as it is asked for. */
export interface ToolCall {
  readonly tool: string;
  readonly args?: unknown;
  readonly id?: string;
  /** Takes the place of `args` when the arguments have been read already, as on Temporal. */
  readonly admission?: Admission;
}

/** Checks a call's tool, grants and arguments. The `tool` that it gives is redacted, even if no tool has that name. */
export function admitCall(
  graph: ToolGraph,
  executor: Executor,
  { grants, dryRun, locals }: { readonly grants: number; readonly dryRun: boolean; readonly locals: unknown },
  { tool, args, admission }: ToolCall,
): Admission & { readonly tool: string } {
  const entry = graph.entry(tool);
  if (!entry) {
    const shown = clip(executor.vault.redactText(tool), 100);
    const mayCall = (name: string): boolean => !checkGrants(graph.entry(name)!, grants);
    return {
      tool: shown,
      sent: sentOf(args, executor.vault),
      error: unknownTool(shown, graph.names, mayCall),
    };
  }
  const error = checkGrants(entry, grants);
  // A consumer finds the call that it named by these arguments, so a refused one keeps them.
  if (error) return { tool, sent: sentOf(args, executor.vault), ...admission, error };
  const admitted = { tool, ...(admission ?? executor.admit(tool, args, locals)) };
  if (!dryRun || !admitted.args || entry.dryRunCapable || isReadOnly(entry)) return admitted;
  const message = `${tool} cannot dry-run, so it did not run. Go on without it.`;
  return { ...admitted, error: callError('dry_run_unsupported', message) };
}

export function checkGrants(entry: ManifestTool, grants: number): CallError | undefined {
  const missing = permissionFlags(entry.permissions) & ~grants;
  if (!missing) return undefined;
  const names = permissionNames(missing).join(', ');
  return callError(
    'permission_denied',
    `${entry.name} needs permissions that were not granted: ${names}. Do not retry.`,
  );
}

/** Applies the limits to a call's arguments, then repairs and validates them. */
export function admit(
  tool: RegisteredTool,
  given: unknown,
  source: ExecutorSource,
  vault: Vault,
  locals: unknown,
): Admission {
  let reason: string;
  try {
    const admission = read(tool, given, source, vault, locals);
    if (typeof admission !== 'string') return admission;
    reason = admission;
  } catch (thrown) {
    if (isToolError(thrown)) return { error: failureOf(thrown, vault).error };
    // Malformed JSON, a getter that throws, or arguments beyond the limits or beyond what the stack can take.
    if (thrown instanceof RangeError) return tooLarge(source.limits);
    reason = thrown instanceof SyntaxError ? 'not valid JSON' : messageOf(thrown);
  }
  const message = `Invalid arguments for ${tool.name}:\n${clip(vault.redactText(reason), 1800)}\nCorrect them and call it again.`;
  return { sent: sentOf(given, vault), error: callError('invalid_arguments', message, true) };
}

/** Redacts the arguments of a refused call, so that the host can be shown them. Text that is not JSON stays text. */
function sentOf(args: unknown, vault: Vault): Sealed | undefined {
  try {
    if (typeof args === 'string') args = JSON.parse(args);
  } catch {
    // It is measured and redacted as text.
  }
  try {
    measure(args, SHOWN);
    return args ? vault.seal(args) : undefined;
  } catch {
    return undefined;
  }
}

/** Gives a string that says what is wrong, if anything is. Throws a `RangeError` beyond the limits. */
function read(
  tool: RegisteredTool,
  given: unknown,
  source: ExecutorSource,
  vault: Vault,
  locals: unknown,
): Admission | string {
  const { limits, registry } = source;
  if (typeof given === 'string') {
    if (byteLength(given, limits.maxArgumentBytes) > limits.maxArgumentBytes) throw new RangeError();
    given = given.trim() === '' ? undefined : parseExactly(given);
  }
  const { json, placeholder } = measure((given ??= {}), limits);
  const isJson = json !== undefined;
  let args = (json ?? given) as object;
  if (placeholder && !isReadOnly(tool.entry))
    return `${placeholder} stands for a private value that you were not shown, and would be written over it. Change only the parts without it, or ask the user to make this change.`;

  const { graph, byName } = registry.links;
  const readFor = (producer: string, value: unknown): Admission | string =>
    read(byName.get(producer)!, value, source, vault, locals);
  const named: Named | string = graph.isWired(tool.name)
    ? edges!.readNames(graph, tool.name, args, vault, readFor)
    : { args };
  if (typeof named === 'string') return named;
  ({ args } = named);

  const checked = tool.validate(args, isJson, limits.maxArgumentDepth, locals);
  if (!checked.ok) {
    if (checked.issues.some((issue) => issue.tooDeep)) throw new RangeError();
    return formatIssues(checked.issues);
  }
  const isIntact = isJson && checked.value === args && vault.isEmpty;
  return {
    args: isIntact ? { json: args as Json } : vault.seal(checked.value, tool.input.schema),
    inputs: named.inputs,
    useResults: named.useResults,
    // A missing key refuses the call now, so that nobody is asked anything, even by its producers.
    error: lackOfPrivateData(tool, vault)?.error,
  };
}

export function lackOfPrivateData({ name, spec }: RegisteredTool, vault: Vault): Ending | undefined {
  for (const edge of spec.entry.dependencies) {
    if (edge.kind !== 'privateData' || vault.keyring.get(edge.key) !== undefined) continue;
    if (spec.optionalPrivate?.includes(edge.arg) && !vault.keyring.isWithheld(edge.key)) continue;
    const message = `${name} needs the private value "${edge.key}", which only the host can set. Tell the user.`;
    return failure('private_data_missing', message);
  }
  return undefined;
}

/**
 * Throws a `RangeError` at the first limit, which a cycle reaches too. The size is about that of the value as JSON. If
 * the value is plain JSON it gives a copy, so that the caller cannot change what is about to be checked.
 */
function measure(root: unknown, limits: typeof SHOWN): { json?: Json; placeholder?: string } {
  let room = limits.maxArgumentBytes;
  let isJson = true;
  let placeholder: string | undefined;
  function visit(value: unknown, depth: number): unknown {
    room -= 2;
    if (typeof value === 'string') {
      room -= byteLength(value, room);
      if (value.includes('{{')) placeholder ??= PLACEHOLDER.exec(value)?.[0];
    } else if (typeof value !== 'object') {
      // A larger number may have been rounded, which no guard looks for.
      isJson &&= typeof value === 'boolean' || (typeof value === 'number' && Math.abs(value) < 2 ** 53);
      room -= typeof value === 'number' || typeof value === 'bigint' ? String(value).length - 1 : 3;
    } else if (value) {
      if (depth > limits.maxArgumentDepth) throw new RangeError();
      if (Array.isArray(value)) {
        const items = [];
        for (const item of value) items.push(visit(item, depth + 1));
        value = items;
      } else if (ArrayBuffer.isView(value)) {
        isJson = false;
        room -= value.byteLength;
      } else {
        isJson &&= Object.getPrototypeOf(value) === Object.prototype;
        const fields: Fields = (value = { ...value });
        for (const key in fields) {
          visit(key, depth);
          const field = fields[key];
          const copy = visit(field, depth + 1);
          if (copy !== field) fields[key] = copy;
        }
      }
    }
    if (room < 0) throw new RangeError();
    return value;
  }
  const copy = visit(root, 1) as Json;
  return { json: isJson ? copy : undefined, placeholder };
}

/** The size of a text in UTF-8. Encoding is slow, so the length stands in where the text is far from the limit. */
function byteLength(text: string, room: number): number {
  const isMoot = text.length > room || (text.length < 1000 && text.length * 3 < room);
  return isMoot ? text.length : new TextEncoder().encode(text).length;
}

function tooLarge({ maxArgumentBytes, maxArgumentDepth }: Required<Limits>): Admission {
  const message = `Arguments may be ${maxArgumentBytes} bytes long and ${maxArgumentDepth} levels deep. Send less.`;
  return { error: callError('limit_exceeded', message, true) };
}

const lettersOf = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');

/** How many letters must be added, dropped or changed to make one text of the other. */
function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (const letter of a) {
    let left = row[0]! + 1;
    row = row.map(
      (above, at) =>
        (left = at ? Math.min(left + 1, above + 1, row[at - 1]! + +(letter !== b[at - 1])) : left),
    );
  }
  return row[b.length]!;
}

/** `name` is redacted and short. Of `names`, only those that the caller may call are suggested. */
export function unknownTool(
  name: string,
  names: Iterable<string>,
  mayCall: (name: string) => boolean,
): CallError {
  const given = lettersOf(name);
  let nearest: string[] = [];
  let least = Math.max(2, given.length / 3);
  for (const known of given ? names : []) {
    const own = lettersOf(known);
    // A missing or invented prefix counts as one mistake, however long it is.
    const [short, long] = own.length < given.length ? [own, given] : [given, own];
    const slips = own !== given && short.length > 2 && long.endsWith(short) ? 1 : distance(given, own);
    if (slips > least || slips >= own.length || !mayCall(known)) continue;
    nearest = slips < least ? [known] : [...nearest, known];
    least = slips;
  }
  const advice = nearest[0]
    ? `Did you mean ${nearest.slice(0, 3).join(' or ')}?`
    : 'Use the exact name of a tool that you were given.';
  return callError('unknown_tool', `There is no tool named ${name}. ${advice}`, true);
}
