import { Inventory, shippingRates, type Stock } from 'inventory-tools';
import { dependsOnTool, toolify, toolset } from 'toolwright';

/** The price of the article that was looked up, with shipping, in cents. */
export const quote = toolify(
  (quantity: number, stock: Stock, rates: { standard: number }) =>
    quantity * stock.unitPrice + rates.standard,
  // The build checks both edges against the manifest that the library ships.
  { use: [dependsOnTool(() => Inventory.prototype.stock, 'stock'), dependsOnTool(shippingRates, 'rates')] },
);

/** The library's tools under a new prefix, and one more. */
@toolset({ prefix: 'shop' })
export class Shop extends Inventory {
  /** Whether an article can be ordered. */
  @toolify
  inStock(sku: string): boolean {
    return this.stock(sku).available > 0;
  }
}
