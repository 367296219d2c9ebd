/** Every way to declare a tool, in one program. */
export const orders = `import { toolset, toolify, dependsOnTool, dependsOnPrivateData, dependsOnInterrupt,
  dryRunCapable, DryRunOutcome, Toolbox } from 'toolwright';

interface Order { id: string; total: number }

@toolset({ prefix: 'orders' })
export class Orders {
  /**
   * Find an order.
   * @param id The order number on the receipt.
   */
  @toolify
  async lookup(id: string): Promise<Order> {
    return { id, total: 42 };
  }

  /** Refund the order. */
  @toolify({ permissions: ['write'], destructive: true })
  @dependsOnTool(() => Orders.prototype.lookup, 'order')
  @dependsOnPrivateData('paymentsKey', 'key')
  @dependsOnInterrupt('method', { prompt: 'Refund to?' })
  @dryRunCapable
  async refund(reason: string, order: Order, key: string, method: 'card' | 'credit', dryRun: boolean) {
    if (dryRun) return new DryRunOutcome({ tool: 'refund', plans: [{ operation: 'refund', target: order.id }] });
    return [reason, order.total, key, method].join(' ');
  }
}

const fetchA = toolify(() => ({ a: 1 }));
const fetchB = toolify(() => ({ b: 2 }));
export const combine = toolify(function combine(a: { a: number }, b: { b: number }) { return a.a + b.b; },
  { use: [dependsOnTool(fetchA, 'a'), dependsOnTool(fetchB, 'b')] });

@toolify({ name: 'audit_record', finalTool: true })
@dependsOnPrivateData('ssn', 'ssn')
export class AuditRecord { ssn!: string; note!: string; run() { return this.note + this.ssn.length; } }

const box = new Toolbox({
  tools: [new Orders(), fetchA, fetchB, combine, AuditRecord],
  privateData: { paymentsKey: 'key-1234', ssn: '000-00-0000' },
  onInterrupt: (_prompt, request) => (request.kind === 'approval' ? true : 'card'),
});

async function main() {
  const { calls } = await box.run([
    { tool: 'ORDERS_refund', args: { reason: 'late' } },
    { tool: 'ORDERS_lookup', args: { id: '7' } },
  ]);
  const sum: number = await box.call(combine, {});
  console.log(JSON.stringify([calls[0]?.output, sum, await box.call('audit_record', { note: 'length ' })]));
}
void main();
`;

export const printed = '["late 42 {{private:paymentsKey}} card",3,"length 11"]\n';
