/** A library that uses every part of the compiled format. */
export const bank = `import { dependsOnAwaitFor, dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, DryRunOutcome, dryRunCapable,
  ProviderMetadata, type ToolContext, toolify, toolOutput, toolset } from 'toolwright';

export const seen: string[] = [];

export interface Account {
  /** @pattern ^[A-Z]{2}\\d+$ */
  iban: string;
  opened: Date;
}

@toolset({ prefix: 'bank', tags: ['money'] })
export class Bank {
  static metadata = new ProviderMetadata({ name: 'bank', displayName: 'Bank', version: '1.0.0', description: 'A bank.' });

  /**
   * Find an account.
   * @param iban Its number.
   */
  @toolify({ beforeExecute: () => void seen.push('hook') })
  find(/** @minLength 3 */ iban: string): Account {
    return { iban, opened: new Date(0) };
  }

  /** List bookings. */
  @toolify({ name: 'bookings' })
  list({ since, limit = 10 }: { since: Date; /** @maximum 50 */ limit?: number }, ...kinds: ('in' | 'out')[]): string {
    return [since.getUTCFullYear(), limit, ...kinds].join();
  }

  @toolify
  @toolOutput<{ cents: number }>()
  balance(): unknown {
    return { cents: 5, ledger: 'internal' };
  }

  /** Send money. */
  @toolify({ permissions: ['write'] })
  @dependsOnTool(() => Bank.prototype.find, 'account')
  @dependsOnPrivateData('pin', 'pin')
  @dependsOnInterrupt('speed', { prompt: 'How fast?', handler: () => 'instant' })
  @dryRunCapable
  pay(cents: number, account: Account, pin: string, speed: 'normal' | 'instant', dryRun: boolean, context: ToolContext) {
    if (dryRun) return new DryRunOutcome({ tool: 'pay', plans: [{ operation: 'pay', target: account.iban }] });
    return \`\${cents} \${account.opened.getUTCFullYear()} \${pin} \${speed} \${context.threadId}\`;
  }
}

export const rate = toolify(function rate() {
  return 2;
});

/** A receipt. */
@toolify
@dependsOnTool(rate, 'rate')
@dependsOnAwaitFor(() => Bank.prototype.balance)
export class Receipt {
  cents!: number;
  rate!: number;
  run() {
    return this.cents * this.rate;
  }
}
`;

/** Plain JavaScript that uses a toolset made of that library's `Bank`, and prints what came of it. */
export const useBank = (from: string, toolset: string, prefix: string) => `
import { rate, Receipt, seen } from 'bank-tools';
import { ${toolset} } from '${from}';
import { Toolbox } from 'toolwright';
const box = new Toolbox({ tools: [new ${toolset}(), rate, Receipt], privateData: { pin: '73914' } });
const find = { tool: '${prefix}_find', args: { iban: 'DE12' } };
const pay = { tool: '${prefix}_pay', args: { cents: 7 } };
const { calls } = await box.run([
  find,
  pay,
  { tool: '${prefix}_bookings', args: { since: '2020-06-01T00:00:00Z', kinds: ['in'] } },
  { tool: '${prefix}_bookings', args: { since: '2020-06-01T00:00:00Z', limit: 51 } },
  { tool: '${prefix}_balance', args: {} },
  { tool: 'receipt', args: { cents: 4 } },
], { threadId: 't1' });
const dry = await box.run([find, pay], { dryRun: true });
console.log(JSON.stringify({ results: calls.map((call) => call.error?.code ?? call.output), plan: dry.calls[1].output?.plans, seen }));
`;

export const bankRun = {
  results: [
    { iban: 'DE12', opened: '1970-01-01T00:00:00.000Z' },
    '7 1970 {{private:pin}} instant t1',
    '2020,10,in',
    'invalid_arguments',
    { cents: 5 },
    8,
    2,
  ],
  plan: [{ operation: 'pay', target: 'DE12' }],
  seen: ['hook', 'hook'],
};
