import { dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, toolify, type ToolContext } from 'toolwright';

interface Order {
  id: string;
  placedAt: Date;
  link: string;
}

let report: (details: object) => void;

const lookup = toolify(
  (id: string, key: string): Order => ({ id, placedAt: new Date(0), link: `/orders?key=${encodeURIComponent(key)}` }),
  { use: [dependsOnPrivateData('key', 'key')] },
);

const refund = toolify(
  (order: Order, method: 'card' | 'credit', context: ToolContext): string => {
    report({ link: order.link, year: order.placedAt.getUTCFullYear(), method, key: context.idempotencyKey });
    return `Refunded ${order.id}`;
  },
  {
    permissions: ['write'],
    destructive: true,
    use: [
      dependsOnTool(lookup, 'order', { resultScope: 'conversation' }),
      dependsOnInterrupt('method', { prompt: 'Refund to?' }),
    ],
  },
);

export const privateData = { key: 'frozen/secret' };

export function createTools(effect: (details: object) => void) {
  report = effect;
  return [lookup, refund];
}
