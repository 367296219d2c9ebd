import { Toolbox, type ToolboxOptions } from 'toolwright';
import { compile } from '../../../support/compile.js';

const SHOP = `
import { dependsOnAwaitFor, dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, requiresProducerReference, toolify, toolset, type ToolContext } from 'toolwright';

/** @format email */
type Email = string;
/** @format password */
type Password = string;
interface Order { id: string; placed: Date }
interface Tree { children: Tree[] }

@toolset({ prefix: 'shop' })
export class Shop {
  log: string[] = [];

  /** Find an order. */
  @toolify
  lookup(id: string): Order { return { id, placed: new Date(0) }; }

  @toolify({ permissions: ['write'] })
  @dependsOnTool(() => Shop.prototype.lookup, 'order')
  ship(order: Order): { shipped: string } { return { shipped: order.id }; }

  @toolify({ permissions: ['delete'] })
  @dependsOnTool(() => Shop.prototype.lookup, 'order')
  cancel(order: Order): { cancelled: string } { return { cancelled: order.id }; }

  @toolify({ permissions: ['delete'] })
  erase(id: string): void { this.log.push('erase ' + id); }

  @toolify
  @requiresProducerReference('id', () => Shop.prototype.lookup)
  track(id: string): boolean { return true; }

  @toolify
  @dependsOnAwaitFor(() => Shop.prototype.lookup)
  follow(): boolean { return true; }

  @toolify
  @dependsOnInterrupt('name', { prompt: 'Name?' })
  @dependsOnInterrupt('age', { prompt: 'Age?' })
  @dependsOnInterrupt('agrees', { prompt: 'Agree?' })
  @dependsOnInterrupt('size', { prompt: 'Size?' })
  @dependsOnInterrupt('email', { prompt: 'Email?' })
  @dependsOnInterrupt('note', { prompt: 'Note?' })
  survey(name: string, age: number, agrees: boolean, size: 1 | 2, email: Email, note?: string) {
    return { name, age, agrees, size, email, note };
  }

  @toolify
  @dependsOnInterrupt('amount', { prompt: 'How much?' })
  tip(/** @minimum 1 */ amount: number): { amount: number } { this.log.push('tip ' + amount); return { amount }; }

  @toolify
  @dependsOnTool(() => Shop.prototype.tip, 'tip')
  thank(tip: { amount: number }): { thanks: number } { return { thanks: tip.amount }; }

  @toolify
  @dependsOnInterrupt('password', { prompt: 'Password?' })
  login(password: Password): void { this.log.push('login ' + password); }

  @toolify
  @dependsOnPrivateData('token', 'token')
  whoami(token: string): { token: string } { this.log.push('token ' + token); return { token }; }

  @toolify
  @dependsOnPrivateData('token', 'token')
  mailbox(token: string): { address: Email } { return { address: token + '@example.com' }; }

  @toolify
  names(): string[] { return ['a', 'b']; }

  @toolify
  tree(): Tree { return { children: [{ children: [] }] }; }

  @toolify
  maybe(): Order | undefined { return undefined; }

  @toolify
  fail(): void { throw new Error('Out of stock.'); }

  @toolify
  hang(context: ToolContext): Promise<void> {
    this.log.push('started');
    return new Promise(() => context.signal.addEventListener('abort', () => this.log.push('aborted')));
  }
}
`;

/** The result opens a shop, whose `log` says which bodies ran. */
export async function compileShop() {
  const { module } = await compile(SHOP);
  return (options: ToolboxOptions = {}) => {
    const shop = new module.Shop();
    return { log: shop.log as string[], box: new Toolbox({ tools: [shop], ...options }) };
  };
}
