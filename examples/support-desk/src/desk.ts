import { Toolbox } from 'toolwright';
import { Backend } from './backend.js';
import { Billing } from './billing.js';
import { Orders } from './orders.js';
import { refundPolicy } from './policy.js';
import { Tickets } from './tickets.js';

export { Backend };

export const privateData = { paymentsKey: process.env.PAYMENTS_KEY ?? 'demo-payments-key-4242' };

export function deskTools(backend: Backend) {
  return [new Orders(backend), new Billing(backend), new Tickets(backend), refundPolicy];
}

/** For `toolwright call` and `toolwright mcp`. */
export default new Toolbox({ tools: deskTools(new Backend()), privateData });
