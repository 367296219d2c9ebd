import { Agent } from 'toolwright';
import { Document } from './document.js';
import { modelFromEnvironment } from './model.js';
import { scripted } from './script.js';

const writer = new Agent({
  name: 'writer',
  model: (await modelFromEnvironment()) ?? scripted,
  instructions: 'Compose each piece of text, place the drafts by their ids, then render the document.',
  tools: [new Document()],
});

for await (const event of writer.stream('Write a short care guide for a kettle.', { forceFinalTool: true })) {
  if (event.type === 'call_end') console.log(`  ${event.error?.code ?? event.status}: ${event.tool}`);
  if (event.type !== 'reply') continue;
  console.log(`\n${String(event.reply.result)}`);
  if (event.reply.status !== 'completed') process.exitCode = 1;
}
