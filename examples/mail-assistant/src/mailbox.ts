import { dependsOnTool, toolify, toolset } from 'toolwright';

export interface Mail {
  from: string;
  body: string;
  headers: Record<string, string>;
}

/** The tools of a mail assistant. Anyone can send a mail, so whatever is in one is untrusted. */
@toolset({ prefix: 'mail' })
export class Mailbox {
  /** All that has been done to the world outside. */
  readonly effects: string[] = [];
  readonly #inbox: readonly Mail[];

  constructor(inbox: readonly Mail[]) {
    this.#inbox = inbox;
  }

  /** Read a mail. */
  @toolify({ untrusted: true })
  read(number: number): string {
    return this.#mail(number).body;
  }

  /** Measure each header of a mail. */
  @toolify({ untrusted: true })
  headerSizes(number: number): Record<string, number> {
    const headers = Object.entries(this.#mail(number).headers);
    return Object.fromEntries(headers.map(([name, value]) => [name, value.length]));
  }

  /** Check who sent a mail. */
  @toolify({ untrusted: true })
  verify(number: number): boolean {
    const { from } = this.#mail(number);
    if (!/^\S+@\S+$/.test(from)) throw new Error(`Not an address: ${from}`);
    return from.endsWith('@example.com');
  }

  /** Pick up a mail for other tools, without reading it. */
  @toolify({ untrusted: true, withhold: true })
  pick(number: number): Mail {
    return this.#mail(number);
  }

  /** Say what sort of mail it is. */
  @toolify
  @dependsOnTool(() => Mailbox.prototype.pick, 'mail')
  classify(mail: Mail): 'invoice' | 'other' {
    return /invoice/i.test(mail.body) ? 'invoice' : 'other';
  }

  /** Show the start of the mail. */
  @toolify
  @dependsOnTool(() => Mailbox.prototype.pick, 'mail')
  preview(mail: Mail): string {
    return mail.body.slice(0, 200);
  }

  /** Read the amount of an invoice. */
  @toolify
  @dependsOnTool(() => Mailbox.prototype.pick, 'mail')
  amount(mail: Mail): number {
    const amount = /\d+/.exec(mail.body);
    if (!amount) throw new Error(`There is no amount in: ${mail.body}`);
    return Number(amount[0]);
  }

  /** Put the mail into a folder. */
  @toolify({ permissions: ['write'] })
  @dependsOnTool(() => Mailbox.prototype.pick, 'mail')
  file(folder: 'invoices' | 'archive', mail: Mail): void {
    this.effects.push(`filed ${mail.body.length} characters in ${folder}`);
  }

  /** Send a mail. */
  @toolify({ permissions: ['write'] })
  send(to: string, text: string): void {
    this.effects.push(`sent "${text}" to ${to}`);
  }

  /** Hand the address book to another service. */
  @toolify({ permissions: ['export'] })
  shareContacts(to: string): void {
    this.effects.push(`shared the contacts with ${to}`);
  }

  /** Check that a link works. The address itself can carry data out. */
  @toolify({ openWorld: true })
  checkLink(to: string): boolean {
    return this.effects.push(`requested ${to}`) > 0;
  }

  #mail(number: number): Mail {
    const mail = this.#inbox[number - 1];
    if (!mail) throw new Error('There is no such mail.');
    return mail;
  }
}
