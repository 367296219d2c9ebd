// The tools that several versions of the toolset share.

import { toolify, toolset } from 'toolwright';
import { hasItems } from './shop.js';
import type { Order, OrderId, Product, ProductId, Shop, User, UserId } from './shop.js';

@toolset({ prefix: '' })
export class Catalogue {
  constructor(private readonly shop: Shop) {}

  /** List the name and the id of every product. */
  @toolify
  list_all_product_types(): Record<string, string> {
    return Object.fromEntries(
      Object.values(this.shop.records.products).map((one) => [one.name, one.product_id]),
    );
  }

  /** Get a product with all its variants, which are called items. */
  @toolify
  get_product_details(product_id: ProductId): Product {
    return this.shop.product(product_id);
  }

  /** Work out a sum of prices, such as "12.5 + 3 - 0.99". */
  @toolify
  calculate(expression: string): number {
    if (!/^[\d.+\s-]+$/.test(expression)) throw new Error('Use only numbers, + and -.');
    const terms = expression.replaceAll(' ', '').match(/[+-]?[\d.]+/g) ?? [];
    return Math.round(terms.reduce((sum, term) => sum + Number(term), 0) * 100) / 100;
  }

  /** Hand the customer to a person, when no tool can help. */
  @toolify
  transfer_to_human_agents(summary: string): string {
    return `Transferred: ${summary}`;
  }
}

/** Lookups that anyone may make. */
@toolset({ prefix: '' })
export class Lookups {
  constructor(private readonly shop: Shop) {}

  /** Find a customer's id by their email address. */
  @toolify
  find_user_id_by_email(email: string): string {
    return this.shop.userByEmail(email);
  }

  /** Find a customer's id by their name and zip code. */
  @toolify
  find_user_id_by_name_zip(first_name: string, last_name: string, zip: string): string {
    return this.shop.userByName(first_name, last_name, zip);
  }

  /** Get a customer's address, payment methods and order ids. */
  @toolify
  get_user_details(user_id: UserId): User {
    return this.shop.user(user_id);
  }

  /** Get an order's status, items and payments. */
  @toolify
  get_order_details(order_id: OrderId): Order {
    return this.shop.order(order_id);
  }
}

/** The checks that a body must make where no rule is declared. */
export function checked(
  shop: Shop,
  order: Order,
  status: string,
  items: string[] = [],
  method?: string,
): Order {
  if (order.status !== status) throw new Error(`The order is not ${status}.`);
  if (!hasItems(order, items)) throw new Error('The order does not have those items.');
  if (method && !(method in shop.user(order.user_id).payment_methods))
    throw new Error('The customer has no such payment method.');
  return order;
}
