// How the AI SDK's approvals reach a tool. The SDK names a request for approval only after it has asked the tool, and
// on a denial it calls nothing of the tool. Both are told to the callbacks of the whole generation, so those pass them on.

import type { ModelMessage } from 'ai';
import type { ToolCall } from '../../run/index.js';
import { isObject } from '../../schema/kinds.js';

/** A person's answer to a call of the last step. The id of its request is random, and so tells conversations apart. */
export interface Answer extends ToolCall {
  readonly approvalId: string;
  readonly approved: boolean;
}

/** The key of a set's function that takes a denial. It stays with a tool that the app copies or renames. */
export const ON_DENIAL = Symbol('onDenial');

/** By the object that holds a call's input, what to do once the SDK has named its request for approval. */
export const onRequest = new WeakMap<object, (approvalId: string, isDenied: boolean) => Promise<void>>();

/** The inputs of the calls for which a `toolApproval` said `'approved'`. */
export const waived = new WeakSet<object>();

/** As much as is read of the SDK's events. AI SDK 6 has a `prompt` apart from the `messages`. */
interface Start {
  readonly tools?: object;
  readonly messages?: unknown;
  readonly prompt?: unknown;
}

interface StepPart {
  readonly type: string;
  readonly approvalId?: string;
  readonly approved?: boolean;
  readonly toolCall?: { readonly input: unknown };
}

/**
 * Tells the tools of each request for approval and of each denial. `toAiTools` adds it to the SDK's global telemetry
 * integrations, and it sends nothing anywhere. Spread it into a call whose `telemetry` leaves those out or hides its messages.
 */
export const approvalCallbacks = {
  async onStart({ tools, prompt, messages = prompt }: Start): Promise<void> {
    const byName = (tools ?? {}) as Record<string, { [ON_DENIAL]?: (answer: Answer) => Promise<void> }>;
    for (const denial of Array.isArray(messages) ? denialsIn(messages) : []) {
      // A deploy may have removed the tool, and then the rest of its set must end the call.
      const hearers = Object.hasOwn(byName, denial.tool) ? [byName[denial.tool]] : Object.values(byName);
      for (const hear of new Set(hearers.map((tool) => tool?.[ON_DENIAL]))) await hear?.(denial);
    }
  },
  async onStepFinish({ content }: { readonly content: readonly StepPart[] }): Promise<void> {
    for (const { type, approvalId, toolCall } of content) {
      if (type !== 'tool-approval-request') continue;
      const isDenied = content.some((part) => part.approvalId === approvalId && part.approved === false);
      await onRequest.get(toolCall!.input as object)?.(approvalId!, isDenied);
    }
  },
};

/**
 * Adds `approvalCallbacks` to the SDK's documented global list. The SDK's function for that has another name in each
 * version, so it cannot be imported.
 */
export function registerCallbacks(): void {
  const integrations: object[] = (globalThis.AI_SDK_TELEMETRY_INTEGRATIONS ??= []);
  if (!integrations.includes(approvalCallbacks)) integrations.push(approvalCallbacks);
}

/**
 * Wraps a `toolApproval` of AI SDK 7, so that its `'approved'` also covers a destructive call. The SDK executes an
 * approved call exactly like one of which the policy says nothing, so a tool cannot tell the two apart by itself.
 */
export function withWaivers<Policy extends object | undefined>(policy: Policy): Policy {
  const watch =
    (rule: unknown, inputOf: (given: never) => unknown) =>
    async (given: never, ...rest: unknown[]): Promise<unknown> => {
      const status: unknown = typeof rule === 'function' ? await rule(given, ...rest) : rule;
      const input = inputOf(given);
      if (isObject(input) && (isObject(status) ? status.type : status) === 'approved') waived.add(input);
      return status;
    };
  if (typeof policy === 'function')
    return watch(policy, ({ toolCall }: StepPart) => toolCall!.input) as Policy;
  const rules = Object.entries(policy ?? {}).map(([tool, rule]) => [
    tool,
    rule && watch(rule, (input) => input),
  ]);
  return Object.fromEntries(rules) as Policy;
}

/** The approval that the last message brings for a call. Once the history has its result, a call with that id is new. */
export function approvalOf(id: string, messages: readonly ModelMessage[] = []): Answer | undefined {
  const last = messages.at(-1);
  if (last?.role !== 'tool' || !last.content.some(({ type }) => type === 'tool-approval-response'))
    return undefined;
  if (last.content.some((part) => part.type === 'tool-result' && part.toolCallId === id)) return undefined;
  return answersIn(messages).find((answer) => answer.approved && answer.id === id);
}

export function denialsIn(messages: readonly ModelMessage[]): Answer[] {
  return answersIn(messages).filter(({ approved }) => !approved);
}

export function partsOf({ content }: ModelMessage): Exclude<typeof content, string>[number][] {
  return typeof content === 'string' ? [] : content;
}

/** The answers to the last step that made calls. */
function answersIn(messages: readonly ModelMessage[]): Answer[] {
  const at = messages.findLastIndex((message) => partsOf(message).some(({ type }) => type === 'tool-call'));
  const parts = messages.slice(Math.max(at, 0)).flatMap(partsOf);
  return parts.flatMap((request) => {
    if (request.type !== 'tool-approval-request') return [];
    const { approvalId, toolCallId: id } = request;
    const call = parts.find((part) => part.type === 'tool-call' && part.toolCallId === id);
    const response = parts.find(
      (part) => part.type === 'tool-approval-response' && part.approvalId === approvalId,
    );
    if (call?.type !== 'tool-call' || response?.type !== 'tool-approval-response') return [];
    return { id, tool: call.toolName, args: call.input, approvalId, approved: response.approved };
  });
}
