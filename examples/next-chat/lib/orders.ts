import type { User } from './users';

export interface Order {
  id: string;
  item: string;
  /** In euros. */
  total: number;
  status: 'paid' | 'refunded' | 'returned';
}

const shared = globalThis as { orders?: Record<User, Order[]> };

/** Stands in for a database. It is global, because Next.js may load this module once for each route. */
export const orders = (shared.orders ??= {
  Ada: [{ id: '7', item: 'Teapot', total: 42, status: 'paid' }],
  Ben: [{ id: '7', item: 'Bicycle', total: 380, status: 'paid' }],
});
