import 'server-only';
import {
  dependsOnInterrupt,
  dependsOnTool,
  precondition,
  type ToolContext,
  ToolError,
  toolify,
} from 'toolwright';
import { type Order, orders } from './orders';
import type { User } from './users';

type Context = ToolContext<{ user: User }>;

function findOrder(id: string, { locals }: Context): Order {
  const order = orders[locals.user].find((one) => one.id === id);
  // The page shows the message of this ToolError. That of a plain Error stays on the server.
  if (!order) throw new ToolError('invalid_arguments', `There is no order ${id}.`);
  return order;
}

/** Look up one of the user's orders. */
export const lookupOrder = toolify((id: string, context: Context): Order => ({ ...findOrder(id, context) }));

/** Refund an order. */
export const refundOrder = toolify(
  (order: Order, context: Context) => {
    findOrder(order.id, context).status = 'refunded';
    return `Refunded €${order.total} for the ${order.item}.`;
  },
  {
    permissions: ['write'],
    destructive: true,
    approvalPrompt: ({ order }) => `Refund order ${order.id}: ${order.item}, €${order.total}?`,
    use: [
      // The model only names the order. The lookup gives its total, so the model cannot make one up.
      dependsOnTool(lookupOrder, 'order'),
      precondition(
        'An order is refunded or returned only once.',
        ({ order }, context: Context) => findOrder(order.id, context).status === 'paid',
      ),
    ],
  },
);

/** Have an order picked up and sent back. */
export const returnOrder = toolify(
  (order: Order, /** @minLength 5 */ address: string, day: 'Monday' | 'Friday', context: Context) => {
    findOrder(order.id, context).status = 'returned';
    return `The ${order.item} will be picked up at ${address} on ${day}.`;
  },
  {
    permissions: ['write'],
    destructive: true,
    approvalPrompt: ({ order, day }) => `Return order ${order.id}: ${order.item}, on ${day}?`,
    use: [
      dependsOnTool(lookupOrder, 'order'),
      // The day is the user's own answer, and never the model's.
      dependsOnInterrupt('day', { prompt: 'When shall we pick it up?' }),
      precondition(
        'An order is refunded or returned only once.',
        ({ order }, context: Context) => findOrder(order.id, context).status === 'paid',
      ),
    ],
  },
);
