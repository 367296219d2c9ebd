import { scriptedModel, type ScriptedTurn } from 'toolwright/testing';
import type { Order } from './orders';

type Request = ReturnType<typeof scriptedModel>['requests'][number];

/** It looks up the order that the user names, and refunds or returns it if asked to. */
function nextTurn({ prompt, tools }: Request): ScriptedTurn {
  const asked = JSON.stringify(prompt.findLast(({ role }) => role === 'user')?.content).toLowerCase();
  const [, verb, orderId] = /([a-z]+) order (\d+)/.exec(asked) ?? [];
  if (!orderId) return { text: 'Try "Show order 7".' };

  const id = `call-${prompt.length}`;
  const order = { id: orderId };
  const last = prompt.at(-1);
  const result =
    last?.role === 'tool' ? last.content.findLast((part) => part.type === 'tool-result') : undefined;
  if (!result) return { calls: [{ id, tool: 'lookupOrder', args: order }] };
  if (!['json', 'text'].includes(result.output.type)) return { text: 'Nothing was changed.' };
  if (result.toolName !== 'lookupOrder') return { text: 'Anything else?' };
  const tool = `${verb}Order`;
  const { item, total, status } = (result.output as { value: unknown }).value as Order;
  if (!tools?.some(({ name }) => name === tool))
    return { text: `Found order ${orderId}: ${item}, €${total} (${status})` };
  return { calls: [{ id, tool, args: verb === 'return' ? { order, address: '1 Main Street' } : { order } }] };
}

export const MAX_STEPS = 3;

/** Stands in for a provider's model, such as `openai('gpt-5')`, for one request. */
export function createModel() {
  return scriptedModel(Array.from({ length: MAX_STEPS }, () => nextTurn));
}
