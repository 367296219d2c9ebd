import { scriptedModel, type ScriptedTurn } from 'toolwright/testing';

type Prompt = ReturnType<typeof scriptedModel>['requests'][number]['prompt'];

/** It looks up the order that the user names, and refunds it if asked to. */
function nextTurn(prompt: Prompt): ScriptedTurn {
  const asked = JSON.stringify(prompt.findLast(({ role }) => role === 'user')?.content);
  const orderId = /order (\d+)/i.exec(asked)?.[1];
  if (!orderId) return { text: 'Try "Show order 7" or "Refund order 7".' };

  const id = `call-${prompt.length}`;
  const last = prompt.at(-1);
  const result =
    last?.role === 'tool' ? last.content.findLast((part) => part.type === 'tool-result') : undefined;
  if (!result) return { calls: [{ id, tool: 'lookupOrder', args: { id: orderId } }] };
  if (result.output.type !== 'json') return { text: 'Nothing was changed.' };
  if (result.toolName === 'lookupOrder' && /refund/i.test(asked))
    return { calls: [{ id, tool: 'refundOrder', args: { reason: 'The customer asked.' } }] };
  return { text: 'Anything else?' };
}

export const MAX_STEPS = 3;

/** Stands in for a provider's model, such as `openai('gpt-5')`, for one request. */
export function createModel() {
  return scriptedModel(Array.from({ length: MAX_STEPS }, () => (request) => nextTurn(request.prompt)));
}
