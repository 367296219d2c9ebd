import 'server-only';
import { Agent, dependsOnInterrupt, memoryStore, toolify } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { findOrder } from './orders';

/** Send one of the user's orders back. */
const returnOrder = toolify(
  async (id: string, pickup: 'Monday' | 'Friday') => {
    const order = await findOrder(id);
    if (!order) throw new Error(`There is no order ${id}.`);
    return `The ${order.item} will be picked up on ${pickup}.`;
  },
  // The model gives only the id. The day is the user's own answer.
  {
    permissions: ['write'],
    destructive: true,
    use: [dependsOnInterrupt('pickup', { prompt: 'When shall we pick it up?' })],
  },
);

/** It holds the conversations and what they wait for. With `sqliteStore` they would outlast a restart. */
const store = memoryStore();

/** Each request has an agent of its own, because a scripted model plays its turns once. */
export function createAgent() {
  const play: Parameters<typeof scriptedModel>[0][number] = ({ prompt }) => {
    const last = prompt.at(-1);
    if (last?.role === 'tool') {
      const { type, value } = last.content[0].output;
      return { text: type === 'text' ? String(value) : 'Nothing was changed.' };
    }
    const id = /order (\d+)/i.exec(JSON.stringify(last))?.[1];
    return id ? { calls: [{ tool: 'returnOrder', args: { id } }] } : { text: 'Try "Return order 7".' };
  };
  return new Agent({ model: scriptedModel([play, play]), tools: [returnOrder], store });
}
