// The model names a lookup, and each body is given its record.

import { dependsOnTool, toolify, toolset } from 'toolwright';
import { Catalogue, checked, Lookups } from './common.js';
import type { Address, CancelReason, ItemIds, MethodId, NewItemIds, Order, Shop, User } from './shop.js';

@toolset({ prefix: '', permissions: ['write'] })
class Changes {
  constructor(private readonly shop: Shop) {}

  /** Cancel a pending order, and refund what was paid. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_order_details, 'order', { resultScope: 'conversation' })
  cancel_pending_order(order: Order, reason: CancelReason): Order {
    checked(this.shop, order, 'pending');
    return this.shop.cancel(order, reason);
  }

  /** Change where a pending order is shipped. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_order_details, 'order', { resultScope: 'conversation' })
  modify_pending_order_address(order: Order, { ...address }: Address): Order {
    checked(this.shop, order, 'pending');
    return this.shop.redirect(order, address);
  }

  /** Pay a pending order by another method. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_order_details, 'order', { resultScope: 'conversation' })
  modify_pending_order_payment(order: Order, payment_method_id: MethodId): Order {
    checked(this.shop, order, 'pending', [], payment_method_id);
    return this.shop.repay(order, payment_method_id);
  }

  /** Swap items of a pending order for other variants of the same products, and settle the difference. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_order_details, 'order', { resultScope: 'conversation' })
  modify_pending_order_items(
    order: Order,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
  ): Order {
    checked(this.shop, order, 'pending', item_ids, payment_method_id);
    return this.shop.swapItems(order, item_ids, new_item_ids, payment_method_id);
  }

  /** Ask to return items of a delivered order, for a refund to a payment method. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_order_details, 'order', { resultScope: 'conversation' })
  return_delivered_order_items(order: Order, item_ids: ItemIds, payment_method_id: MethodId): Order {
    checked(this.shop, order, 'delivered', item_ids, payment_method_id);
    return this.shop.takeBack(order, item_ids, payment_method_id);
  }

  /** Ask to exchange items of a delivered order for other variants of the same products. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_order_details, 'order', { resultScope: 'conversation' })
  exchange_delivered_order_items(
    order: Order,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
  ): Order {
    checked(this.shop, order, 'delivered', item_ids, payment_method_id);
    return this.shop.exchange(order, item_ids, new_item_ids, payment_method_id);
  }

  /** Change a customer's default address. */
  @toolify
  @dependsOnTool(() => Lookups.prototype.get_user_details, 'user', { resultScope: 'conversation' })
  modify_user_address(user: Pick<User, 'email'>, { ...address }: Address): User {
    return this.shop.move(this.shop.userByEmail(user.email), address);
  }
}

export const edges = (shop: Shop) => [new Catalogue(shop), new Lookups(shop), new Changes(shop)];
