import {
  AuthMode,
  dependsOnInterrupt,
  dependsOnPrivateData,
  dependsOnTool,
  dryRunCapable,
  DryRunOutcome,
  ProviderCapability,
  ProviderMetadata,
  toolify,
  toolset,
} from 'toolwright';
import type { Backend } from './backend.js';
import {
  type Order,
  OrderStatus,
  type Policy,
  type Quote,
  type Receipt,
  type RefundMethod,
  type RefundReason,
} from './domain.js';
import { Orders } from './orders.js';
import { refundPolicy } from './policy.js';

const DAY = 24 * 60 * 60 * 1000;

/** Quotes and pays refunds. */
@toolset({ prefix: 'billing', tags: ['payments'] })
export class Billing {
  static metadata = new ProviderMetadata({
    name: 'shop_billing',
    displayName: 'Shop billing',
    version: '1.0.0',
    authModes: [AuthMode.API_KEY],
    capabilities: [ProviderCapability.READ, ProviderCapability.WRITE, ProviderCapability.DRY_RUN],
  });

  constructor(private readonly backend: Backend) {}

  /**
   * Work out what a refund of the order would come to.
   * @param reason Why the customer wants it. The shop pays for shipping unless the goods are merely unwanted.
   */
  @toolify
  @dependsOnTool(() => Orders.prototype.lookup, 'order')
  @dependsOnTool(refundPolicy, 'policy')
  async quote(reason: RefundReason, order: Order, policy: Policy): Promise<Quote> {
    if (order.status === OrderStatus.Refunded) throw new Error(`Order ${order.id} is already refunded.`);
    const goods = order.items.reduce((sum, { price, quantity }) => sum + price * quantity, 0);
    const age = (this.backend.today.getTime() - order.placedAt.getTime()) / DAY;
    const lines = [{ label: 'Goods', amount: goods }];
    if (reason !== 'unwanted') lines.push({ label: 'Shipping', amount: order.shipping });
    else if (age > policy.fullRefundDays)
      lines.push({ label: 'Restocking fee', amount: -Math.round((goods * policy.restockingFee) / 100) });
    return { orderId: order.id, reason, amount: lines.reduce((sum, { amount }) => sum + amount, 0), lines };
  }

  /** Pay the quoted refund. */
  @toolify({ permissions: ['write'], destructive: true })
  @dependsOnTool(() => Billing.prototype.quote, 'quote')
  @dependsOnPrivateData('paymentsKey', 'key')
  @dependsOnInterrupt('method', { prompt: 'Refund to?' })
  @dryRunCapable
  async refund(
    quote: Quote,
    key: string,
    method: RefundMethod,
    dryRun: boolean,
  ): Promise<Receipt | DryRunOutcome> {
    if (!dryRun) return this.backend.pay(key, quote.orderId, quote.amount, method);
    return new DryRunOutcome({
      tool: 'BILLING_refund',
      plans: [
        {
          operation: 'refund',
          target: `orders/${quote.orderId}`,
          before: { status: this.backend.order(quote.orderId).status },
          after: { status: OrderStatus.Refunded, amount: quote.amount, method },
        },
      ],
    });
  }
}
