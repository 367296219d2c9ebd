export { Inventory, type Reservation, type Stock } from './inventory.js';
export { shippingRates } from './shipping.js';
