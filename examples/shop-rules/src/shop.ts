import { dependsOnTool, precondition, toolify, toolset } from 'toolwright';

type Customer = { id: string; cards: string[] };
type Order = { id: string; customerId: string; status: string; items: string[] };

const customers = [
  { id: 'c1', email: 'ada@example.com', phone: '555-0101', cards: ['visa-1'] },
  { id: 'c2', email: 'bo@example.com', phone: '555-0102', cards: ['visa-2'] },
];

export const orders: Order[] = [
  { id: '7', customerId: 'c1', status: 'delivered', items: ['kettle', 'mug'] },
  { id: '8', customerId: 'c2', status: 'pending', items: ['lamp'] },
];

function found<Value>(value: Value | undefined): Value {
  if (!value) throw new Error('Nothing matches.');
  return value;
}

/** Sign the customer in by their email address. */
const byEmail = toolify((email: string): Customer => found(customers.find((one) => one.email === email)), {
  idempotent: false,
});

/** Sign the customer in by their phone number. */
const byPhone = toolify((phone: string): Customer => found(customers.find((one) => one.phone === phone)), {
  idempotent: false,
});

const findOrder = (id: string) => found(orders.find((one) => one.id === id));

/** Find an order. */
// oxlint-disable-next-line no-unused-vars -- the precondition reads `customer`
const lookup = toolify((id: string, customer: Customer): Order => findOrder(id), {
  use: [
    dependsOnTool([byEmail, byPhone], 'customer', { resultScope: 'conversation' }),
    precondition(
      'The order belongs to the signed-in customer.',
      ({ id, customer }) => findOrder(id).customerId === customer.id,
    ),
  ],
});

/** No body checks the shop's policy. The markers do, before a person is asked to confirm. */
@toolset({ prefix: 'orders', permissions: ['write'], needsApproval: true })
@precondition(
  'The order belongs to the signed-in customer.',
  ({ order, customer }) => order.customerId === customer.id,
)
class Orders {
  /** Cancel an order. */
  @toolify
  @dependsOnTool([byEmail, byPhone], 'customer', { resultScope: 'conversation' })
  @dependsOnTool(lookup, 'order')
  @precondition('The order is still pending.', ({ order }) => order.status === 'pending')
  cancel(customer: Customer, order: Order): string {
    findOrder(order.id).status = 'cancelled';
    return `Order ${order.id} is cancelled.`;
  }

  /** Take an item back, and refund it to a card. */
  @toolify
  @dependsOnTool([byEmail, byPhone], 'customer', { resultScope: 'conversation' })
  @dependsOnTool(lookup, 'order')
  @precondition('The order was delivered.', ({ order }) => order.status === 'delivered')
  @precondition('The item is from that order.', ({ order, item }) => order.items.includes(item))
  @precondition("The card is the customer's.", ({ customer, card }) => customer.cards.includes(card))
  takeBack(customer: Customer, order: Order, item: string, card: string): string {
    findOrder(order.id).status = 'returned';
    return `The ${item} will be refunded to ${card}.`;
  }
}

export const tools = [byEmail, byPhone, lookup, new Orders()];
