import { dependsOnTool, toolify, toolset } from 'toolwright';
import type { Backend } from './backend.js';
import type { Customer, Order, OrderFilter } from './domain.js';

/** Read-only access to orders and their customers. */
@toolset({ prefix: 'orders' })
export class Orders {
  constructor(private readonly backend: Backend) {}

  /**
   * Find an order.
   * @param id The order number on the receipt.
   */
  @toolify
  async lookup(id: string): Promise<Order> {
    return this.backend.order(id);
  }

  /** List the orders that match a filter, newest first. */
  @toolify
  async search(filter: OrderFilter, /** @integer @minimum 1 @maximum 50 */ limit = 10): Promise<Order[]> {
    return this.backend.orders
      .filter((order) => matches(order, filter))
      .toSorted((a, b) => b.placedAt.getTime() - a.placedAt.getTime())
      .slice(0, limit);
  }

  /** Find the customer who placed the order. */
  @toolify
  @dependsOnTool(() => Orders.prototype.lookup, 'order')
  async customer(order: Pick<Order, 'customerId'>): Promise<Customer | null> {
    return this.backend.customers.find(({ id }) => id === order.customerId) ?? null;
  }
}

function matches(order: Order, filter: OrderFilter): boolean {
  switch (filter.kind) {
    case 'status':
      return order.status === filter.status;
    case 'placedAfter':
      return order.placedAt > filter.date;
    case 'contains':
      return order.items.some(({ sku }) => sku === filter.sku);
    case 'all':
      return filter.of.every((one) => matches(order, one));
    case 'not':
      return !matches(order, filter.filter);
  }
}
