// One model for every contender. It answers at once, so all the time is the framework's.

import { pathToFileURL } from 'node:url';

const [file, input, ...numbers] = process.argv.slice(2);
const [steps, width, repeats] = numbers.map(Number);
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

let step = 0;
const model = {
  specificationVersion: 'v4',
  provider: 'bench',
  modelId: 'bench',
  supportedUrls: {},
  doStream: () => Promise.reject(new Error('The benchmark does not stream.')),
  async doGenerate() {
    step = (step + 1) % (steps + 1);
    const call = (_, index) => ({
      type: 'tool-call',
      toolCallId: `c${step}-${index}`,
      toolName: 'F0_tool0',
      input,
    });
    const content = step === 0 ? [{ type: 'text', text: 'Done.' }] : Array.from({ length: width }, call);
    return { content, finishReason: { unified: step === 0 ? 'stop' : 'tool-calls' }, usage, warnings: [] };
  },
};

const { default: prepare } = await import(pathToFileURL(file).href);
const invoke = prepare(model, steps + 1);

async function measure() {
  const [start, used] = [performance.now(), process.cpuUsage()];
  for (let repeat = 0; repeat < repeats; repeat += 1) {
    if ((await invoke()) !== steps * width) throw new Error('Wrong answer.');
  }
  const { user, system } = process.cpuUsage(used);
  const calls = repeats * steps * width;
  return { perCall: ((performance.now() - start) * 1000) / calls, cpu: (user + system) / calls };
}
await measure();
console.log(JSON.stringify(await measure()));
