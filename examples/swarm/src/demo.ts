import type { ToolEvent } from 'toolwright';
import { modelFromEnvironment } from './model.js';
import { newsroom } from './newsroom.js';
import { scriptedModels } from './script.js';

const model = await modelFromEnvironment();
const swarm = newsroom(model ? { lead: model, researcher: model, editor: model } : scriptedModels);

function onEvent(event: ToolEvent) {
  if (event.type === 'call_end') console.log(`  ${event.status}: ${event.tool}`);
}

let reply = await swarm.invoke('Write a short piece on how the kettle is doing.', { onEvent });
while (reply.status === 'paused') {
  // The editor's question pauses the whole swarm. A real host would show it to a person.
  const answers = reply.interrupts.map(({ id, prompt, choices }) => {
    console.log(`  paused: ${prompt} → ${choices![0]}`);
    return [id, choices![0]];
  });
  reply = await swarm.resume(reply.id, Object.fromEntries(answers), { onEvent });
}

console.log(JSON.stringify(reply.result, null, 2));
if (reply.status !== 'completed') process.exitCode = 1;
