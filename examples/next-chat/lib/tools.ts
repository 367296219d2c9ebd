import 'server-only';
import { AsyncLocalStorage } from 'node:async_hooks';
import type { InferUITools, UIMessage, UIMessageStreamWriter } from 'ai';
import { dependsOnTool, Toolbox, toolify } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { findOrder, type Order } from './orders';

/** Look up one of the user's orders. */
const lookupOrder = toolify(async (id: string): Promise<Order> => {
  const order = await findOrder(id);
  if (!order) throw new Error(`There is no order ${id}.`);
  return order;
});

/** Refund the order that was looked up. */
const refundOrder = toolify(
  async (order: Order, reason: string) => {
    const stored = await findOrder(order.id);
    if (stored?.status !== 'paid') throw new Error(`Order ${order.id} is refunded already.`);
    stored.status = 'refunded';
    return { item: order.item, amount: order.total, reason };
  },
  // The model gives only the reason. The order is the result of the lookup, so it cannot make one up.
  { permissions: ['write'], destructive: true, use: [dependsOnTool(lookupOrder, 'order')] },
);

/** The reply that the current request is writing. */
export const reply = new AsyncLocalStorage<UIMessageStreamWriter<ChatMessage>>();

/** One set serves every user. */
export const tools = toAiTools(new Toolbox({ tools: [lookupOrder, refundOrder] }), {
  // The SDK's approval request has only the model's arguments, so the order is sent beside it.
  onEvent(event): void {
    if (event.type !== 'interrupt') return;
    const { callId, injected } = event.interrupt;
    reply.getStore()?.write({ type: 'data-order', id: callId, data: injected?.order as unknown as Order });
  },
});

export type ChatMessage = UIMessage<unknown, { order: Order }, InferUITools<typeof tools>>;
