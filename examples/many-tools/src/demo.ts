import { Agent } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { toolSearch } from 'toolwright/search';
import { scriptedModel } from 'toolwright/testing';
import { Invoices, Rooms } from './office.js';

const code = `
  const late = (await tools.INVOICES_list()).filter((invoice) => invoice.daysLate > 90);
  await Promise.all(late.map(({ id }) => tools.INVOICES_remind({ id })));
  for (const { id, daysLate } of late) if (daysLate > 400) await tools.INVOICES_writeOff({ id });
  return late.map(({ customer }) => customer);`;

const model = scriptedModel([
  { calls: [{ tool: 'search_tools', args: { query: 'late invoices' } }] },
  { calls: [{ tool: 'run_code', args: { code } }] },
  { text: 'I reminded five customers, and wrote off one invoice.' },
]);
const invoices = new Invoices();
const agent = new Agent({ model, tools: [invoices, new Rooms()], offer: [toolSearch(), codeMode()] });

const paused = await agent.invoke('Chase the late invoices, and write off the hopeless ones.');
console.log(`The model is given: ${model.requests[0]!.tools!.map(({ name }) => name).join(', ')}`);
console.log(`Its search finds:\n${(paused.calls[0]!.output as { declarations: string }).declarations}`);
console.log(`Its script pauses: ${paused.interrupts[0]!.prompt}`);

// The script is replayed up to its pause, and no reminder is sent again.
const reply = await agent.resume(paused.id, { [paused.interrupts[0]!.id]: true });
console.log(`Of 500 rows it sees: ${JSON.stringify(reply.calls[1]!.output)}`);
console.log(`Reminded: ${invoices.reminded.join(', ')}. Written off: ${invoices.writtenOff.join(', ')}.`);
console.log(reply.text);
