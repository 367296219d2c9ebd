/**
 * An amount in cents.
 * @integer
 * @minimum 0
 */
export type Cents = number;

export enum OrderStatus {
  Paid = 'paid',
  Shipped = 'shipped',
  Delivered = 'delivered',
  Refunded = 'refunded',
}

export interface LineItem {
  sku: string;
  title: string;
  /** @integer @minimum 1 */
  quantity: number;
  price: Cents;
}

export interface Order {
  id: string;
  customerId: string;
  status: OrderStatus;
  placedAt: Date;
  items: LineItem[];
  shipping: Cents;
}

export interface Customer {
  id: string;
  /** @format email */
  email: string;
  tier: 'standard' | 'plus';
}

export interface Policy {
  /** Days after an order in which it is refunded in full. */
  fullRefundDays: number;
  /** The share that is kept after that, in percent. */
  restockingFee: number;
}

export type RefundReason = 'late' | 'damaged' | 'unwanted';

export type RefundMethod = 'card' | 'credit';

export interface Quote {
  orderId: string;
  reason: RefundReason;
  amount: Cents;
  lines: { label: string; amount: number }[];
}

export interface Receipt {
  refundId: string;
  orderId: string;
  amount: Cents;
  method: RefundMethod;
  /** The payment provider's own log line. */
  gatewayLog: string;
}

export interface Ticket {
  id: string;
  orderId: string;
  subject: string;
  priority: 'low' | 'normal' | 'urgent';
  status: 'open' | 'closed';
  notes: string[];
}

/** A condition on orders. Conditions nest. */
export type OrderFilter =
  | { kind: 'status'; status: OrderStatus }
  | { kind: 'placedAfter'; date: Date }
  | { kind: 'contains'; sku: string }
  | { kind: 'all'; of: OrderFilter[] }
  | { kind: 'not'; filter: OrderFilter };
