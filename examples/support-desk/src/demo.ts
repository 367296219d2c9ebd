import { Agent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { Backend, deskTools, privateData } from './desk.js';

const request = 'Order 7 came late. Please refund it.';

// What a real model would ask for. It names the order and the quote, and the runtime fetches them and the policy.
const refund = { tool: 'BILLING_refund', args: { quote: { reason: 'late', order: { id: '7' } } } };
const script = [
  { calls: [refund] },
  { text: 'Sorry for the delay. Order 7 is refunded, shipping included.' },
];

const backend = new Backend();
const model = scriptedModel(script);
const agent = new Agent({
  model,
  tools: deskTools(backend),
  privateData,
  onEvent(event) {
    if (event.type === 'call_start') console.log(`  ${event.tool} ${JSON.stringify(event.args)}`);
  },
});

console.log(`\nAn agent on a scripted model:\n\nCustomer: ${request}`);
console.log(`The model calls ${refund.tool} ${JSON.stringify(refund.args)}, and the runtime runs:`);
let reply = await agent.invoke(request);
while (reply.status === 'paused') {
  // A real host would show these to a person, and could resume days later.
  const answers = reply.interrupts.map(({ id, kind, tool, prompt, choices, plan }) => {
    const answer = kind === 'approval' ? 'yes' : choices![0];
    const question = plan ? `Allow ${tool}, to set ${JSON.stringify(plan.plans[0].after)}?` : prompt;
    console.log(`  Paused for a person: ${question} → ${answer}`);
    return [id, answer];
  });
  reply = await agent.resume(reply.id, Object.fromEntries(answers));
}
console.log(`Agent: ${reply.text}\n`);

const receipt = reply.calls.find(({ tool }) => tool === 'BILLING_refund')?.output;
const sawKey = JSON.stringify(model.requests).includes(privateData.paymentsKey);
console.log(`The receipt: ${JSON.stringify(receipt, null, 2)}`);
console.log(
  `Refunds paid: ${backend.refunds.length}. The model saw the payments key: ${sawKey ? 'yes' : 'no'}.`,
);
if (reply.status !== 'completed') process.exitCode = 1;
