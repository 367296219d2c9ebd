import { Agent } from 'toolwright';
import { modelFromEnvironment } from './model.js';
import { script } from './script.js';
import { tools } from './shop.js';

const agent = new Agent({
  model: (await modelFromEnvironment()) ?? script,
  instructions: "You are a shop's support desk.",
  tools,
  onInterrupt(prompt) {
    console.log(`  A person is asked: ${prompt} → yes`);
    return true;
  },
});

const request = 'I am ada@example.com. Please cancel order 7, or else take its kettle back.';
for await (const event of agent.stream(request)) {
  if (event.type === 'call_end')
    console.log(`  ${event.tool}: ${event.error ? `${event.error.code}: ${event.error.message}` : 'ok'}`);
  if (event.type !== 'reply') continue;
  console.log(`\n${event.reply.text}`);
  if (event.reply.status !== 'completed') process.exitCode = 1;
}
