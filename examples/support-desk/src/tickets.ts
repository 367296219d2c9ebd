import {
  dependsOnAwaitFor,
  dependsOnTool,
  PermissionFlag,
  requiresProducerReference,
  toolify,
  toolset,
} from 'toolwright';
import type { Backend } from './backend.js';
import type { Order, Ticket } from './domain.js';
import { Orders } from './orders.js';

/** The record of what the desk did. */
@toolset
export class Tickets {
  constructor(private readonly backend: Backend) {}

  /**
   * Open a ticket about the order.
   * @param subject One line that a colleague will understand. @maxLength 80
   */
  @toolify({ permissions: PermissionFlag.WRITE })
  @dependsOnTool(() => Orders.prototype.lookup, 'order')
  async open(subject: string, order: Order, priority: Ticket['priority'] = 'normal'): Promise<Ticket> {
    const id = `t-${this.backend.tickets.length + 1}`;
    const ticket: Ticket = { id, orderId: order.id, subject, priority, status: 'open', notes: [] };
    this.backend.tickets.push(ticket);
    return ticket;
  }

  /** Add a note to a ticket that was opened in this conversation. */
  @toolify({ permissions: PermissionFlag.WRITE })
  @requiresProducerReference('ticketId', () => Tickets.prototype.open, { from: 'id' })
  async note(ticketId: string, text: string): Promise<void> {
    this.backend.tickets.find(({ id }) => id === ticketId)?.notes.push(text);
  }

  /** Close the ticket, once its notes are written. */
  @toolify({ permissions: PermissionFlag.WRITE })
  @dependsOnTool(() => Tickets.prototype.open, 'ticket')
  @dependsOnAwaitFor(() => Tickets.prototype.note, { instanceControl: 'all' })
  async close(ticket: Pick<Ticket, 'id'>): Promise<Ticket> {
    const stored = this.backend.tickets.find(({ id }) => id === ticket.id)!;
    stored.status = 'closed';
    return stored;
  }
}
