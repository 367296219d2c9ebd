import { shippingRates } from 'inventory-tools';
import { Toolbox } from 'toolwright';
import { quote, Shop } from './tools.js';

const shop = new Shop([{ sku: 'mug', available: 5, unitPrice: 900 }]);
const box = new Toolbox({ tools: [shop, shippingRates, quote] });

const { calls } = await box.run([
  { tool: 'SHOP_inStock', args: { sku: 'mug' } },
  { tool: 'SHOP_stock', args: { sku: 'mug' } },
  { tool: 'quote', args: { quantity: 2 } },
  { tool: 'SHOP_reserve', args: { quantity: 2 } },
]);
for (const { tool, output, error } of calls) console.log(tool, JSON.stringify(error ?? output));
