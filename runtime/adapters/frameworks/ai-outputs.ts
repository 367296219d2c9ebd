// In the AI SDK, `execute` gives a tool's plain output, which the page shows and the app saves. `toModelOutput` adds the
// result's handle and media for the model, perhaps in a later request, so the store leads from an output to those.

import type { ModelMessage, ToolResultPart } from 'ai';
import { resultPart } from '../../agent/model/media.js';
import { clip } from '../../errors.js';
import { digestible, type Host, type Shown, vaultFor } from '../../run/alone.js';
import { RESULT_HANDLE, textOf, type ToolCall, withHandle } from '../../run/index.js';
import { type Fields, isObject } from '../../schema/kinds.js';
import type { Json } from '../../schema/schema.js';
import { after, CONVERSATION_MS, HANDLE_MS } from '../../stores/lifetimes.js';
import { digest, randomToken } from '../../tokens.js';
import { partsOf } from './ai-answers.js';
import { type FrameworkHost, ownName } from './tool-set.js';

type Output = ToolResultPart['output'];

/** The field by which an output finds its media in the store. `toModelOutput` replaces it with that media. */
const RESULT_REF = 'result_ref';

const NOT_ATTACHED =
  '(A model that reads this was not sent the attachments. They have expired, or the app did not give convertToModelMessages the tools.)';

/** How many of a history's latest results `withLostHandles` looks up. */
const MAX_LOST = 20;

/** The handle of each call's result, by the object that holds the call's input. It spares a read of the store. */
const handles = new WeakMap<object, string>();

/** What `execute` gives for a result that has a handle or media. It keeps those in the store. */
export async function outputOf(host: Host, call: ToolCall, shown: Shown, isVersion6: boolean): Promise<Json> {
  const { core, options } = host;
  const { handle, media, output } = shown;
  // The call has run, so its model must hear of that even if the store refuses.
  const keep = (key: string, value: Json, lifeMs: number): Promise<void> =>
    core.store.put(key, value, after(lifeMs), options.threadId).catch(() => undefined);
  let { value } = shown;
  if (media[0]) {
    const fields = isObject(value) && !(RESULT_REF in value) ? value : { result: value };
    value = { ...fields, [RESULT_REF]: `${randomToken()} ${NOT_ATTACHED}` } as Json;
    const parts = media.map((part) => resultPart(part, isVersion6) as Json);
    await keep(mediaKeyOf(value)!, parts, CONVERSATION_MS);
  }
  // Where the model sees only a part, two users' results may look the same, so the handle must go with the result.
  // It must too if the arguments quote a private value, since the store's key for it would be a digest of those.
  const isPartial = value !== output && core.graph.entry(call.tool)!.outputSchema;
  if (!handle || isPartial || digestible(host, call.args) !== call.args) return withHandle(value, handle);
  if (isObject(call.args)) handles.set(call.args, handle);
  const lifeMs = core.graph.recalled.has(call.tool) ? CONVERSATION_MS : HANDLE_MS;
  await keep(await handleKeyOf(call, value), handle, lifeMs);
  return value;
}

export async function toModelOutput({ core }: Host, call: ToolCall, output: Json): Promise<Output> {
  const hasHandle = String((output as Fields | null)?.[RESULT_HANDLE]).startsWith(`${call.tool}#`);
  const needsHandle = core.graph.node(call.tool).isNeeded && !hasHandle;
  const handle = needsHandle
    ? (handles.get(call.args as object) ?? (await core.store.get([await handleKeyOf(call, output)]))[0])
    : undefined;
  const value = withHandle(output, handle as string | undefined);
  const key = mediaKeyOf(output);
  const [parts] = key ? await core.store.get([key]) : [];
  if (!parts) return { type: typeof value === 'string' ? 'text' : 'json', value } as Output;
  const text = JSON.stringify({ ...(value as Fields), [RESULT_REF]: undefined });
  return { type: 'content', value: [{ type: 'text', text }, ...(parts as [])] };
}

/**
 * A history that was converted without the tools has no handles, and its model would repeat a write to get one. So a call
 * that failed for want of a result tells the model the handles that the history lacks. The model still chooses.
 */
export async function withLostHandles(
  host: FrameworkHost,
  shown: Shown,
  messages: readonly ModelMessage[] = [],
): Promise<Shown> {
  if (shown.error?.code !== 'dependency_missing' && shown.error?.code !== 'invalid_reference') return shown;
  const { core } = host;
  const inputs = new Map<string, unknown>();
  const results: [ToolCall, Json][] = [];
  for (const part of messages.flatMap(partsOf)) {
    if (part.type === 'tool-call') inputs.set(part.toolCallId, part.input);
    if (part.type !== 'tool-result' || !('value' in part.output)) continue;
    const call = {
      id: part.toolCallId,
      tool: ownName(host, part.toolName),
      args: inputs.get(part.toolCallId),
    };
    if (core.graph.node(call.tool).isNeeded) results.push([call, part.output.value as Json]);
  }
  const latest = results.slice(-MAX_LOST);
  // An output that has its handle already is under no key.
  const found = await core.store.get(await Promise.all(latest.map((result) => handleKeyOf(...result))));
  const vault = vaultFor(host);
  const lines = latest.flatMap(([{ id, args = {} }], at) =>
    found[at]
      ? `\n- ${found[at] as string} from call ${id}, ${clip(vault.redactText(JSON.stringify(args)), 200)}`
      : [],
  );
  if (!lines[0]) return shown;
  const advice = `Earlier results lack their ${RESULT_HANDLE}, because the app did not give convertToModelMessages the tools. Pass one of these in place of repeating its call:`;
  return { ...shown, value: `${textOf(shown.value)}\n${advice}${lines.join('')}` };
}

async function handleKeyOf({ id, tool, args }: ToolCall, output: Json): Promise<string> {
  return `framework-handle:${await digest(id, tool, args, output)}`;
}

function mediaKeyOf(output: Json): string | undefined {
  const ref = (output as Fields | null)?.[RESULT_REF];
  return typeof ref === 'string' ? `framework-media:${ref.split(' ')[0]}` : undefined;
}
