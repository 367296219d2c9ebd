import { toolify } from 'toolwright';
import type { Policy } from './domain.js';

/** The shop's refund policy. */
export const refundPolicy = toolify((): Policy => ({ fullRefundDays: 30, restockingFee: 15 }), {
  name: 'refund_policy',
});
