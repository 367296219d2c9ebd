import { scriptedModel } from 'toolwright/testing';

const customer = 'byEmail#1';
const order = { id: '7', customer };

/** A model that breaks four of the shop's rules before it gets the call right. */
export const script = scriptedModel([
  { calls: [{ tool: 'lookup', args: { id: '7' } }] },
  { calls: [{ tool: 'byEmail', args: { email: 'ada@example.com' } }] },
  { calls: [{ tool: 'lookup', args: { id: '8', customer } }] },
  { calls: [{ tool: 'ORDERS_cancel', args: { customer, order } }] },
  { calls: [{ tool: 'ORDERS_takeBack', args: { customer, order, item: 'kettle', card: 'visa-2' } }] },
  { calls: [{ tool: 'ORDERS_takeBack', args: { customer, order, item: 'kettle', card: 'visa-1' } }] },
  { text: 'Order 7 has been delivered, so I have arranged a return of the kettle.' },
]);
