import { Agent } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach } from 'vitest';
import { compile } from '../../../support/compile.js';

const { module } = await compile(`
import { dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, type ToolContext, toolify } from 'toolwright';

export const effects: string[] = [];
interface Row { id: number; /** In cents. */ due: number; parent?: Row }

/** List the rows. */
const rows = toolify((count: number = 3): Row[] => Array.from({ length: count }, (_, id) => ({ id, due: id * 100 })));
const sheet = toolify(() => 'x'.repeat(200_000));
const nap = toolify(async (ms: number) => (await new Promise((done) => setTimeout(done, ms)), ms));
const mark = toolify((text: string) => void effects.push('mark ' + text), { permissions: ['write'] });
const wipe = toolify((id: number) => effects.push('wipe ' + id), { permissions: ['delete'] });
const hang = toolify(() => (effects.push('hang'), new Promise<number>(() => {})), { permissions: ['write'], timeoutMs: 20 });
export const lateOnes: (() => void)[] = [];
const late = toolify(() => new Promise<void>((end) => lateOnes.push(end)), { permissions: ['write'], timeoutMs: 20 });
const fail = toolify((): string => { throw new Error('It broke.'); });
const page = toolify(() => 'planted words', { untrusted: true });
const pick = toolify(() => 'planted words', { untrusted: true, withhold: true });
const keep = toolify((mail: string) => mail.length, { permissions: ['write'], use: [dependsOnTool(pick, 'mail')] });
const draft = toolify((text: string) => text, { permissions: ['write'] });
const publish = toolify((text: string) => 'published ' + text, { permissions: ['write'], use: [dependsOnTool(draft, 'text')] });
const config = toolify((key: string) => 'key=' + key, { use: [dependsOnPrivateData('key', 'key')] });
const brief = toolify(() => ({ long: 'hidden part' }), { toModelOutput: () => 'short' });
const greet = toolify((name: string) => 'Hello ' + name, { use: [dependsOnInterrupt('name', { prompt: 'Who?' })] });
export const tools = [rows, sheet, nap, mark, wipe, hang, late, fail, page, pick, keep, draft, publish, config, brief, greet];`);

export const { tools, effects, lateOnes } = module;
export const privateData = { key: 'sk-very-secret-123456' };

beforeEach(() => void (effects.length = 0));

export const script = (code: string) => ({ calls: [{ tool: 'run_code', args: { code } }] });

/** An agent whose model runs each script in a turn of its own, and then answers. */
export function agentFor(scripts: string[], options = {}, limits = {}) {
  const model = scriptedModel([...scripts.map(script), { text: 'Done.' }]);
  return { model, agent: new Agent({ model, tools, privateData, offer: codeMode(limits), ...options }) };
}

/** The outcome of one script. */
export async function outcomeOf(code: string, options = {}, limits = {}) {
  return (await agentFor([code], options, limits).agent.invoke('Go.')).calls[0];
}

export const approving = ({ interrupts }) => Object.fromEntries(interrupts.map(({ id }) => [id, true]));
