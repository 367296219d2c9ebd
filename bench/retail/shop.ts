// The shop's records, and the changes that can be made to them. It knows nothing of the shop's policy.

/** The number of an order, with its leading sign, such as "#W1234567". */
export type OrderId = string;

/** The id of a customer, such as "ada_lovelace_1815". */
export type UserId = string;

/** The id of a product, which is not the id of any of its items. */
export type ProductId = string;

/** The id of one of the customer's payment methods, such as "gift_card_1234567". */
export type MethodId = string;

/** The ids of items in the order. List an item twice to mean two of it. */
export type ItemIds = string[];

/** For each of those items, in the same order, the id of the variant that takes its place. */
export type NewItemIds = string[];

export interface Address {
  address1: string;
  address2: string;
  city: string;
  state: string;
  country: string;
  zip: string;
}

interface PaymentMethod {
  id: string;
  source: string;
  balance?: number;
  brand?: string;
  last_four?: string;
}

export interface User {
  name: { first_name: string; last_name: string };
  address: Address;
  email: string;
  payment_methods: Record<string, PaymentMethod>;
  orders: string[];
}

interface Variant {
  item_id: string;
  options: Record<string, string>;
  price: number;
}

export interface Product {
  name: string;
  product_id: string;
  variants: Record<string, Variant & { available: boolean }>;
}

export interface Order {
  order_id: string;
  user_id: string;
  address: Address;
  items: (Variant & { name: string; product_id: string })[];
  fulfillments: { tracking_id: string[]; item_ids: string[] }[];
  status: string;
  payment_history: { transaction_type: string; amount: number; payment_method_id: string }[];
  request?: { reason?: string; item_ids?: string[]; new_item_ids?: string[]; payment_method_id?: string };
}

export type CancelReason = 'no longer needed' | 'ordered by mistake';

export interface Records {
  users: Record<string, User>;
  orders: Record<string, Order>;
  products: Record<string, Product>;
}

const rounded = (amount: number) => Math.round(amount * 100) / 100;

function found<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`There is no such ${what}.`);
  return value;
}

/** Whether the order has each of the items, as often as it is listed. */
export function hasItems({ items }: Order, ids: string[]): boolean {
  const count = (list: string[], id: string) => list.filter((one) => one === id).length;
  const own = items.map(({ item_id }) => item_id);
  return ids.every((id) => count(ids, id) <= count(own, id));
}

export class Shop {
  constructor(readonly records: Records) {}

  user = (id: string) => found(this.records.users[id], 'user');
  order = (id: string) => found(this.records.orders[id], 'order');
  product = (id: string) => found(this.records.products[id], 'product');

  userByEmail = (email: string) => this.#userId((user) => user.email === email);

  userByName = (first: string, last: string, zip: string) =>
    this.#userId(
      ({ name, address }) => name.first_name === first && name.last_name === last && address.zip === zip,
    );

  cancel(order: Order, reason: CancelReason): Order {
    const stored = this.order(order.order_id);
    for (const { transaction_type, amount, payment_method_id } of order.payment_history.slice())
      this.#charge(stored, payment_method_id, transaction_type === 'payment' ? -amount : amount);
    return Object.assign(stored, { status: 'cancelled', request: { reason } });
  }

  redirect(order: Order, address: Address): Order {
    return Object.assign(this.order(order.order_id), { address });
  }

  repay(order: Order, method: string): Order {
    const stored = this.order(order.order_id);
    const { amount, payment_method_id: old } = order.payment_history[0];
    this.#charge(stored, method, amount);
    this.#charge(stored, old, -amount);
    return stored;
  }

  swapItems(order: Order, ids: string[], newIds: string[], method: string): Order {
    const stored = this.order(order.order_id);
    const items = this.#swapped(order, ids, newIds);
    const total = (list: Order['items']) => list.reduce((sum, { price }) => sum + price, 0);
    this.#charge(stored, method, rounded(total(items) - total(order.items)));
    return Object.assign(stored, { items, status: 'pending (item modified)' });
  }

  takeBack(order: Order, item_ids: string[], payment_method_id: string): Order {
    const request = { item_ids, payment_method_id };
    return Object.assign(this.order(order.order_id), { status: 'return requested', request });
  }

  exchange(order: Order, item_ids: string[], new_item_ids: string[], payment_method_id: string): Order {
    this.#swapped(order, item_ids, new_item_ids);
    const request = { item_ids, new_item_ids, payment_method_id };
    return Object.assign(this.order(order.order_id), { status: 'exchange requested', request });
  }

  move(userId: string, address: Address): User {
    return Object.assign(this.user(userId), { address });
  }

  #userId(matches: (user: User) => boolean): string {
    const { users } = this.records;
    return found(
      Object.keys(users).find((id) => matches(users[id])),
      'user',
    );
  }

  #swapped(order: Order, ids: string[], newIds: string[]): Order['items'] {
    const items = [...order.items];
    ids.forEach((id, index) => {
      const at = items.findIndex((item, place) => item.item_id === id && item === order.items[place]);
      const { available, ...variant } = found(
        this.product(items[at].product_id).variants[newIds[index]],
        'item',
      );
      if (!available) throw new Error(`The item ${variant.item_id} is sold out.`);
      items[at] = { ...items[at], ...variant };
    });
    return items;
  }

  /** A negative amount is a refund. */
  #charge(order: Order, payment_method_id: string, amount: number): void {
    const method = this.user(order.user_id).payment_methods[payment_method_id];
    if (method.balance !== undefined) {
      if (method.balance < amount) throw new Error('The gift card does not cover that.');
      method.balance = rounded(method.balance - amount);
    }
    const transaction_type = amount > 0 ? 'payment' : 'refund';
    order.payment_history.push({ transaction_type, amount: Math.abs(amount), payment_method_id });
  }
}
