// The shop's policy is in the declarations alone. No body checks any of it.

import { dependsOnTool, precondition, toolify, toolset } from 'toolwright';
import { Catalogue } from './common.js';
import { hasItems } from './shop.js';
import type {
  Address,
  CancelReason,
  ItemIds,
  MethodId,
  NewItemIds,
  Order,
  OrderId,
  Shop,
  User,
  UserId,
} from './shop.js';

interface Customer {
  user_id: string;
  orders: string[];
  payment_methods: string[];
}

const onlyId = ({ user_id }: Customer) => user_id;

/** A sign-in is never repeated, as a customer who moves would no longer be found by their old zip code. */
@toolset({ prefix: '', idempotent: false })
class SignIn {
  constructor(private readonly shop: Shop) {}

  /** Sign a customer in by their email address. */
  @toolify({ toModelOutput: onlyId })
  find_user_id_by_email(email: string): Customer {
    return this.#customer(this.shop.userByEmail(email));
  }

  /** Sign a customer in by their name and zip code. */
  @toolify({ toModelOutput: onlyId })
  find_user_id_by_name_zip(first_name: string, last_name: string, zip: string): Customer {
    return this.#customer(this.shop.userByName(first_name, last_name, zip));
  }

  #customer(user_id: string): Customer {
    const { orders, payment_methods } = this.shop.user(user_id);
    return { user_id, orders, payment_methods: Object.keys(payment_methods) };
  }
}

const SIGN_IN = [
  () => SignIn.prototype.find_user_id_by_email,
  () => SignIn.prototype.find_user_id_by_name_zip,
];
const LASTING = { resultScope: 'conversation' } as const;

@toolset({ prefix: '' })
class Account {
  constructor(private readonly shop: Shop) {}

  /** Get a customer's address, payment methods and order ids. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @precondition(
    'The user is the signed-in customer.',
    ({ user_id, customer }) => user_id === customer.user_id,
  )
  get_user_details(user_id: UserId, customer: Customer): User {
    return this.shop.user(customer.user_id);
  }

  /** Get an order's status, items and payments. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @precondition('The order belongs to the signed-in customer.', ({ order_id, customer }) =>
    customer.orders.includes(order_id),
  )
  // oxlint-disable-next-line no-unused-vars -- the precondition reads `customer`
  get_order_details(order_id: OrderId, customer: Customer): Order {
    return this.shop.order(order_id);
  }

  /** Change the customer's default address. */
  @toolify({ permissions: ['write'], needsApproval: true })
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  modify_user_address(customer: Customer, { ...address }: Address): User {
    return this.shop.move(customer.user_id, address);
  }
}

const isPending = ({ order }: { order: Order }) => order.status === 'pending';
const isDelivered = ({ order }: { order: Order }) => order.status === 'delivered';
const hasTheItems = ({ order, item_ids }: { order: Order; item_ids: ItemIds }) => hasItems(order, item_ids);
const isOwnMethod = ({ customer, payment_method_id }: { customer: Customer; payment_method_id: MethodId }) =>
  customer.payment_methods.includes(payment_method_id);

@toolset({ prefix: '', permissions: ['write'], needsApproval: true })
@precondition(
  'The order belongs to the signed-in customer.',
  ({ order, customer }) => order.user_id === customer.user_id,
)
class Changes {
  constructor(private readonly shop: Shop) {}

  /** Cancel a pending order, and refund what was paid. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @dependsOnTool(() => Account.prototype.get_order_details, 'order', LASTING)
  @precondition('The order is pending.', isPending)
  cancel_pending_order(customer: Customer, order: Order, reason: CancelReason): Order {
    return this.shop.cancel(order, reason);
  }

  /** Change where a pending order is shipped. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @dependsOnTool(() => Account.prototype.get_order_details, 'order', LASTING)
  @precondition('The order is pending.', isPending)
  modify_pending_order_address(customer: Customer, order: Order, { ...address }: Address): Order {
    return this.shop.redirect(order, address);
  }

  /** Pay a pending order by another method. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @dependsOnTool(() => Account.prototype.get_order_details, 'order', LASTING)
  @precondition('The order is pending.', isPending)
  @precondition("The payment method is the customer's.", isOwnMethod)
  modify_pending_order_payment(customer: Customer, order: Order, payment_method_id: MethodId): Order {
    return this.shop.repay(order, payment_method_id);
  }

  /** Swap items of a pending order for other variants of the same products, and settle the difference. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @dependsOnTool(() => Account.prototype.get_order_details, 'order', LASTING)
  @precondition('The order is pending.', isPending)
  @precondition('The items are from that order.', hasTheItems)
  @precondition("The payment method is the customer's.", isOwnMethod)
  modify_pending_order_items(
    customer: Customer,
    order: Order,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
  ): Order {
    return this.shop.swapItems(order, item_ids, new_item_ids, payment_method_id);
  }

  /** Ask to return items of a delivered order, for a refund to a payment method. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @dependsOnTool(() => Account.prototype.get_order_details, 'order', LASTING)
  @precondition('The order was delivered.', isDelivered)
  @precondition('The items are from that order.', hasTheItems)
  @precondition("The payment method is the customer's.", isOwnMethod)
  return_delivered_order_items(
    customer: Customer,
    order: Order,
    item_ids: ItemIds,
    payment_method_id: MethodId,
  ): Order {
    return this.shop.takeBack(order, item_ids, payment_method_id);
  }

  /** Ask to exchange items of a delivered order for other variants of the same products. */
  @toolify
  @dependsOnTool(SIGN_IN, 'customer', LASTING)
  @dependsOnTool(() => Account.prototype.get_order_details, 'order', LASTING)
  @precondition('The order was delivered.', isDelivered)
  @precondition('The items are from that order.', hasTheItems)
  @precondition("The payment method is the customer's.", isOwnMethod)
  exchange_delivered_order_items(
    customer: Customer,
    order: Order,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
  ): Order {
    return this.shop.exchange(order, item_ids, new_item_ids, payment_method_id);
  }
}

export const rules = (shop: Shop) => [
  new Catalogue(shop),
  new SignIn(shop),
  new Account(shop),
  new Changes(shop),
];
