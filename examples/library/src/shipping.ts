import { toolify } from 'toolwright';

/** The price of each way to ship, in cents. */
export const shippingRates = toolify(() => ({ standard: 490, express: 1290 }));
