import { dependsOnTool, toolify, toolset } from 'toolwright';

export interface Stock {
  sku: string;
  /** @integer @minimum 0 */
  available: number;
  /** In cents. */
  unitPrice: number;
}

export interface Reservation {
  sku: string;
  quantity: number;
}

@toolset({ prefix: 'inventory' })
export class Inventory {
  readonly #shelves: Map<string, Stock>;

  constructor(stock: readonly Stock[]) {
    this.#shelves = new Map(stock.map((item) => [item.sku, item]));
  }

  /**
   * Look up an article's stock and price.
   * @param sku The article number.
   */
  @toolify
  stock(sku: string): Stock {
    const found = this.#shelves.get(sku);
    if (!found) throw new Error(`There is no article ${sku}.`);
    return found;
  }

  /** Set aside some of the article that was looked up. */
  @toolify({ permissions: ['write'] })
  @dependsOnTool(() => Inventory.prototype.stock, 'stock')
  reserve(/** @integer @minimum 1 */ quantity: number, stock: Stock): Reservation {
    const { sku, available } = this.stock(stock.sku);
    if (quantity > available) throw new Error(`Only ${available} left.`);
    this.#shelves.set(sku, { ...stock, available: available - quantity });
    return { sku, quantity };
  }
}
