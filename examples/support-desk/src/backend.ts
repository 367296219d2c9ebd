import {
  type Customer,
  type Order,
  OrderStatus,
  type Receipt,
  type RefundMethod,
  type Ticket,
} from './domain.js';

/** Stands in for the shop's database and its payment provider. */
export class Backend {
  readonly today = new Date('2026-03-20T12:00:00Z');
  readonly refunds: Receipt[] = [];
  readonly tickets: Ticket[] = [];

  readonly customers: Customer[] = [
    { id: 'c-1', email: 'first@example.com', tier: 'plus' },
    { id: 'c-2', email: 'second@example.com', tier: 'standard' },
  ];

  readonly orders: Order[] = [
    {
      id: '7',
      customerId: 'c-1',
      status: OrderStatus.Delivered,
      placedAt: new Date('2026-03-02T09:30:00Z'),
      items: [
        { sku: 'kettle', title: 'Gooseneck kettle', quantity: 1, price: 4900 },
        { sku: 'filter', title: 'Paper filters', quantity: 2, price: 450 },
      ],
      shipping: 500,
    },
    {
      id: '8',
      customerId: 'c-2',
      status: OrderStatus.Shipped,
      placedAt: new Date('2026-01-15T16:05:00Z'),
      items: [{ sku: 'grinder', title: 'Hand grinder', quantity: 1, price: 8900 }],
      shipping: 0,
    },
  ];

  order(id: string): Order {
    const order = this.orders.find((one) => one.id === id);
    if (!order) throw new Error(`There is no order ${id}.`);
    return order;
  }

  /** Like many real gateways, it echoes the key that it was called with. */
  pay(key: string, orderId: string, amount: number, method: RefundMethod): Receipt {
    const refundId = `rf-${this.refunds.length + 1}`;
    const receipt = { refundId, orderId, amount, method, gatewayLog: `POST /refunds?key=${key} 201` };
    this.refunds.push(receipt);
    this.order(orderId).status = OrderStatus.Refunded;
    return receipt;
  }
}
