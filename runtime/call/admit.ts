import { callError, messageOf } from '../errors.js';
import type { Limits } from '../host.js';
import { formatIssues } from '../schema/issues.js';
import { parseExactly } from '../schema/json-text.js';
import type { Json } from '../schema/schema.js';
import type { Vault } from '../secrets/vault.js';
import { isReadOnly, type RegisteredTool } from '../tool/registered-tool.js';
import type { Admission } from './job.js';

/** The argument with which a model picks among a producer's results. */
export const USE_RESULTS = 'use_results';

const PLACEHOLDER = /\{\{private:[^}]{0,200}\}\}/;

export function takesHandles({ entry }: Pick<RegisteredTool, 'entry'>): boolean {
  return (
    entry.dependencies.some(({ kind }) => kind === 'tool') && !entry.inputSchema.properties?.[USE_RESULTS]
  );
}

export function admit(
  tool: RegisteredTool,
  given: unknown,
  limits: Required<Limits>,
  vault: Vault,
): Admission {
  try {
    return read(tool, given, limits, vault);
  } catch (thrown) {
    // Malformed JSON, a getter that throws, or limits set beyond what the stack can take.
    if (thrown instanceof RangeError) return tooLarge(limits);
    const reason = thrown instanceof SyntaxError ? 'not valid JSON' : vault.redactText(messageOf(thrown));
    return invalid(tool, reason);
  }
}

function read(tool: RegisteredTool, given: unknown, limits: Required<Limits>, vault: Vault): Admission {
  const isText = typeof given === 'string';
  if (typeof given === 'string') {
    if (byteLength(given, limits.maxArgumentBytes) > limits.maxArgumentBytes) return tooLarge(limits);
    given = given.trim() === '' ? undefined : parseExactly(given);
  }
  let args = given ?? {};
  const { fits, isJson, placeholder } = measure(args, limits);
  if (!fits) return tooLarge(limits);
  if (placeholder && !isReadOnly(tool.entry)) {
    const reason = `${vault.redactText(placeholder)} stands for a private value that you were not shown, and would be written over it. Change only the parts without it, or ask the user to make this change.`;
    return invalid(tool, reason);
  }

  let useResults: unknown;
  if (Object.hasOwn(args, USE_RESULTS) && takesHandles(tool)) {
    ({ [USE_RESULTS]: useResults, ...args } = args as Record<string, unknown>);
  }
  if (useResults != null && !isHandleList(useResults)) {
    return invalid(tool, `${USE_RESULTS}: expected an array of handles`);
  }

  const checked = tool.validate(args, isJson, limits.maxArgumentDepth);
  if (checked.ok) {
    const { schema } = tool.input;
    const isIntact = isJson && checked.value === args;
    const sealed = isIntact
      ? vault.sealJson(args as Json, schema, isText)
      : vault.seal(checked.value, schema);
    return { args: sealed, useResults: useResults ?? undefined };
  }
  if (checked.issues.some((issue) => issue.tooDeep)) return tooLarge(limits);
  return invalid(tool, vault.redactText(formatIssues(checked.issues)));
}

export function isHandleList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((handle) => typeof handle === 'string');
}

/** Stops at the first limit, which a cycle reaches too. The size is about that of the value as JSON. */
function measure(
  root: unknown,
  limits: Required<Limits>,
): { fits: boolean; isJson: boolean; placeholder?: string } {
  let room = limits.maxArgumentBytes;
  let isJson = true;
  let placeholder: string | undefined;
  function fits(value: unknown, depth: number): boolean {
    room -= 2;
    if (typeof value === 'string') {
      room -= byteLength(value, room);
      placeholder ??= PLACEHOLDER.exec(value)?.[0];
    } else if (typeof value !== 'object') {
      // A larger number may have been rounded, which no guard looks for.
      isJson &&= typeof value === 'boolean' || (typeof value === 'number' && Math.abs(value) < 2 ** 53);
      room -= typeof value === 'number' || typeof value === 'bigint' ? String(value).length - 1 : 3;
    } else if (value) {
      if (depth > limits.maxArgumentDepth) return false;
      if (Array.isArray(value)) {
        for (const item of value) if (!fits(item, depth + 1)) return false;
      } else if (ArrayBuffer.isView(value)) {
        isJson = false;
        room -= value.byteLength;
      } else {
        isJson &&= Object.getPrototypeOf(value) === Object.prototype;
        for (const key of Object.keys(value)) {
          if (!fits(key, depth) || !fits((value as Record<string, unknown>)[key], depth + 1)) return false;
        }
      }
    }
    return room >= 0;
  }
  return { fits: fits(root, 1), isJson, placeholder };
}

/** Exact only where it decides whether the text fits in `room`, or the text is long. */
function byteLength(text: string, room: number): number {
  const isMoot = text.length > room || (text.length < 1000 && text.length * 3 < room);
  return isMoot ? text.length : new TextEncoder().encode(text).length;
}

function tooLarge({ maxArgumentBytes, maxArgumentDepth }: Required<Limits>): Admission {
  const message = `Arguments may be ${maxArgumentBytes} bytes long and ${maxArgumentDepth} levels deep. Send less.`;
  return { error: callError('limit_exceeded', message, true) };
}

function invalid(tool: RegisteredTool, reason: string): Admission {
  const message = `Invalid arguments for ${tool.name}:\n${reason.slice(0, 1800)}\nCorrect them and call it again.`;
  return { error: callError('invalid_arguments', message, true) };
}
