// The model gives an id, and each body fetches and checks its record.

import { toolify, toolset } from 'toolwright';
import { Catalogue, checked, Lookups } from './common.js';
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

@toolset({ prefix: '', permissions: ['write'] })
class Changes {
  constructor(private readonly shop: Shop) {}

  /** Cancel a pending order, and refund what was paid. */
  @toolify
  cancel_pending_order(order_id: OrderId, reason: CancelReason): Order {
    const order = checked(this.shop, this.shop.order(order_id), 'pending');
    return this.shop.cancel(order, reason);
  }

  /** Change where a pending order is shipped. */
  @toolify
  modify_pending_order_address(order_id: OrderId, { ...address }: Address): Order {
    const order = checked(this.shop, this.shop.order(order_id), 'pending');
    return this.shop.redirect(order, address);
  }

  /** Pay a pending order by another method. */
  @toolify
  modify_pending_order_payment(order_id: OrderId, payment_method_id: MethodId): Order {
    const order = checked(this.shop, this.shop.order(order_id), 'pending', [], payment_method_id);
    return this.shop.repay(order, payment_method_id);
  }

  /** Swap items of a pending order for other variants of the same products, and settle the difference. */
  @toolify
  modify_pending_order_items(
    order_id: OrderId,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
  ): Order {
    const order = checked(this.shop, this.shop.order(order_id), 'pending', item_ids, payment_method_id);
    return this.shop.swapItems(order, item_ids, new_item_ids, payment_method_id);
  }

  /** Ask to return items of a delivered order, for a refund to a payment method. */
  @toolify
  return_delivered_order_items(order_id: OrderId, item_ids: ItemIds, payment_method_id: MethodId): Order {
    const order = checked(this.shop, this.shop.order(order_id), 'delivered', item_ids, payment_method_id);
    return this.shop.takeBack(order, item_ids, payment_method_id);
  }

  /** Ask to exchange items of a delivered order for other variants of the same products. */
  @toolify
  exchange_delivered_order_items(
    order_id: OrderId,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
  ): Order {
    const order = checked(this.shop, this.shop.order(order_id), 'delivered', item_ids, payment_method_id);
    return this.shop.exchange(order, item_ids, new_item_ids, payment_method_id);
  }

  /** Change a customer's default address. */
  @toolify
  modify_user_address(user_id: UserId, { ...address }: Address): User {
    return this.shop.move(user_id, address);
  }
}

export const plain = (shop: Shop) => [new Catalogue(shop), new Lookups(shop), new Changes(shop)];
