// Plain JavaScript, with no build: the library's tools were compiled before it was published.
import { Inventory } from 'inventory-tools';
import { Toolbox } from 'toolwright';

const box = new Toolbox({ tools: [new Inventory([{ sku: 'mug', available: 5, unitPrice: 900 }])] });

const { calls } = await box.run([
  { tool: 'INVENTORY_stock', args: { sku: 'mug' } },
  { tool: 'INVENTORY_reserve', args: { quantity: 2 } },
]);
for (const { tool, output } of calls) console.log(tool, JSON.stringify(output));
