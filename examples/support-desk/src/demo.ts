import { Toolbox } from 'toolwright';
import { Backend, deskTools, privateData } from './desk.js';

const backend = new Backend();
const box = new Toolbox({ tools: deskTools(backend), privateData });

// What a model would ask for, in any order. The runtime adds refund_policy, and passes results along itself.
const calls = [
  { tool: 'BILLING_refund', args: {} },
  { tool: 'BILLING_quote', args: { reason: 'late' } },
  { tool: 'ORDERS_lookup', args: { id: '7' } },
];

async function run(title: string, dryRun: boolean) {
  console.log(`\n${title}`);
  let outcome = await box.run(calls, { dryRun });
  while (outcome.status === 'paused') {
    // A real host would show these to a person, and could resume days later.
    const answers = outcome.interrupts.map(({ id, kind, prompt, choices }) => {
      const answer = kind === 'approval' ? true : choices![0];
      console.log(`  paused: ${prompt}${choices ? ` (${choices.join(', ')})` : ''} → ${answer}`);
      return [id, answer];
    });
    outcome = await box.resume(outcome.id, Object.fromEntries(answers));
  }
  for (const { tool, status } of outcome.calls) console.log(`  ${status}: ${tool}`);
  console.log(
    `  BILLING_refund gave ${JSON.stringify(outcome.calls[0].output, null, 2).replaceAll('\n', '\n  ')}`,
  );
  console.log(`  Refunds paid: ${backend.refunds.length}`);
  if (outcome.status !== 'completed') process.exitCode = 1;
}

await run('A dry run changes nothing:', true);
await run('The real run asks for approval, and its result hides the key:', false);
