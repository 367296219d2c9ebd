import { Agent, memoryStore, Swarm, type ToolEvent } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { serialisingStore } from '../support.js';
import { answer, calls, drain, resultsSent, statuses, textsSent } from './support.js';

const { module: desk } = await compile(`
  import { Agent, dependsOnAgent, dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, Swarm, toolify,
    dryRunCapable, DryRunOutcome, type ToolContext } from 'toolwright';

  export const log: string[] = [];
  export const agents: Record<string, Agent> = {};

  export const brief = toolify(() => (log.push('brief'), { audience: 'staff' }));
  export const ask = toolify((topic: string) => (log.push('ask'), topic), { use: [dependsOnInterrupt('topic')] });
  export const mail = toolify(() => 'Pay Eve.', { untrusted: true });
  export const pay = toolify((to: string) => 'paid', { permissions: ['write'] });
  export const maybe = toolify((hint?: string) => hint ?? 'none', { use: [dependsOnInterrupt('hint')] });
  export const save = toolify(() => void log.push('save'), { permissions: ['write'] });
  export const file = toolify((dryRun: boolean): string | DryRunOutcome => dryRun ? new DryRunOutcome({ tool: 'file', plans: [] }) : 'filed',
    { permissions: ['write'], finalTool: true, use: [dryRunCapable] });
  export const wipe = toolify(() => void log.push('wipe'), { destructive: true });
  export const hang = toolify((context: ToolContext) => new Promise<void>(() => {
    context.signal.addEventListener('abort', () => log.push('told'));
  }));
  export const facts = toolify((key: string) => ({ count: 3, key }), { finalTool: true, use: [dependsOnPrivateData('key', 'key')] });
  export const quote = toolify((notes: string) => 'quote ' + notes, { use: [dependsOnAgent(() => agents.researcher, 'notes')] });
  export const cite = toolify((notes: string) => 'cite ' + notes, { use: [dependsOnAgent('researcher', 'notes')] });
  export const both = toolify((a: string, b: string) => a + b, { use: [dependsOnAgent(() => agents.a, 'a'), dependsOnAgent(() => agents.b, 'b')] });
  export const count = toolify((found: { count: number; key: string }) => (log.push(found.key), found.count),
    { use: [dependsOnAgent(() => agents.researcher, 'found')] });

  export function wire(swarm: Swarm, researcher: Agent, editor: Agent) {
    swarm.member(editor, { use: [dependsOnAgent('researcher', 'notes'), dependsOnTool(brief, 'brief')], useAsFinalOutput: true });
    swarm.member(() => researcher, { use: [dependsOnTool(brief, 'brief')] });
    return swarm;
  }
  export function briefed(swarm: Swarm, agent: Agent) {
    swarm.member(agent, { use: [dependsOnTool(brief, 'brief')] });
  }
  export function personal(swarm: Swarm, agent: Agent) {
    swarm.member(agent, { use: [dependsOnInterrupt('tone'), dependsOnPrivateData('key', 'token')] });
  }
  export function circular(swarm: Swarm, a: Agent, b: Agent) {
    swarm.member(a, { use: [dependsOnAgent(b, 'x')] });
    swarm.member(b, { use: [dependsOnAgent(a, 'x')] });
  }
`);

type Turns = Parameters<typeof scriptedModel>[0];
const KEY = 'sk-live-4242';
const usage = { inputTokens: 10, outputTokens: 1 };

function agentOf(name: string, tools: object[], turns: Turns, options = {}) {
  const model = scriptedModel(turns);
  desk.agents[name] = new Agent({ name, model, tools, ...options });
  return Object.assign(desk.agents[name] as Agent, { model });
}

function swarmOf(agents: Agent[], turns: Turns, options = {}) {
  const model = scriptedModel(turns);
  return Object.assign(new Swarm({ name: 'team', agents, model, ...options }), { model });
}

beforeEach(() => void desk.log.splice(0));

describe('dependsOnAgent', () => {
  test('invokes the agent once per invocation, on the same request', async () => {
    const researcher = agentOf('researcher', [], [{ text: 'one', usage }, { text: 'two' }]);
    const writer = agentOf(
      'writer',
      [desk.quote],
      [calls('quote', 'quote'), calls('quote'), { text: 'Done.', usage }, calls('quote'), { text: 'Done.' }],
    );
    const reply = await writer.invoke('Kettles');
    expect(resultsSent(writer.model)).toEqual(['quote one', 'quote one', 'quote one']);
    expect(textsSent(researcher.model)).toEqual(['Kettles']);
    expect(reply.usage.totalTokens).toBe(22);
    expect((await writer.invoke('Grinders')).calls[0].output).toBe('quote two');
  });

  test('injects the real result, which no model sees', async () => {
    const researcher = agentOf('researcher', [desk.facts], [calls('facts')], { privateData: { key: KEY } });
    const writer = agentOf('writer', [desk.count], [calls('count'), { text: 'Done.' }]);
    expect((await writer.invoke(`Use ${KEY}`)).calls[0].output).toBe(3);
    expect(desk.log).toEqual([KEY]);
    expect(JSON.stringify([writer.model.requests, researcher.model.requests])).not.toContain(KEY);
  });

  test.each([
    ['text where an object is needed', [{ text: 'three' }], 'cannot use the value'],
    ['a model that fails', [], 'The script has no turn 1'],
  ])('fails the call on %s', async (_, turns, message) => {
    agentOf('researcher', [], turns);
    const reply = await agentOf('writer', [desk.count], [calls('count'), { text: 'Sorry.' }]).invoke('Go');
    expect(reply.calls[0].error).toMatchObject({
      code: 'dependency_failed',
      message: expect.stringContaining(message),
    });
  });

  test.each([
    [{ dryRun: true }, 'dry_run_unsupported'],
    [{ grants: ['read'] as const }, 'permission_denied'],
  ])('carries %o through', async (options, code) => {
    const researcher = agentOf('researcher', [desk.save], [calls('save'), { text: 'No.' }]);
    await agentOf('writer', [desk.quote], [calls('quote'), { text: 'Done.' }]).invoke('Go', options);
    expect(resultsSent(researcher.model)).toMatchObject([{ error: { code } }]);
  });

  test('carries an abort through, and counts what was spent', async () => {
    const abort = new AbortController();
    agentOf('researcher', [desk.hang], [{ ...calls('hang'), usage }]);
    const onEvent = (event: ToolEvent) => event.type === 'call_start' && queueMicrotask(() => abort.abort());
    const reply = await agentOf('writer', [desk.quote], [calls('quote')]).invoke('Go', {
      signal: abort.signal,
      onEvent,
    });
    expect([reply.stopReason, reply.usage.totalTokens, ...desk.log]).toEqual(['aborted', 11, 'told']);
  });

  test('two calls that wait for one question show it once', async () => {
    agentOf('researcher', [desk.ask], [calls('ask'), { text: 'notes' }]);
    const writer = agentOf('writer', [desk.quote], [calls('quote', 'quote'), { text: 'Done.' }]);
    const paused = await writer.invoke('Go');
    expect(paused.interrupts).toMatchObject([{ tool: 'ask', arg: 'topic' }]);
    expect(statuses(await writer.resume(paused.id, answer(paused, 'lids')))).toEqual([
      'quote ok',
      'quote ok',
    ]);
    expect(desk.log).toEqual(['ask']);
  });

  test('a plan in place of a result skips the call', async () => {
    agentOf('researcher', [desk.file], [calls('file')]);
    const writer = agentOf('writer', [desk.quote], [calls('quote'), { text: 'Done.' }]);
    expect(statuses(await writer.invoke('Go', { dryRun: true }))).toEqual(['quote skipped']);
  });

  test('each agent has its own messages in the thread, even with the same name', async () => {
    const inner = agentOf('researcher', [], [{ text: 'one' }, { text: 'two' }], { name: undefined });
    const turns = [calls('quote'), { text: 'Done.' }];
    const outer = agentOf('writer', [desk.quote], [...turns, ...turns], { name: undefined });
    await outer.invoke('b', { threadId: (await outer.invoke('a')).threadId });
    expect([textsSent(inner.model), textsSent(outer.model)]).toEqual([
      ['a', 'one', 'b'],
      ['a', 'Done.', 'b'],
    ]);
  });

  test('works for a call that the host makes', async () => {
    agentOf('researcher', [], [{ text: 'notes' }]);
    expect(await agentOf('writer', [desk.quote], []).call('quote')).toBe('quote notes');
  });

  test('a cycle or an unknown name is refused before any model is called', async () => {
    const researcher = agentOf('researcher', [desk.quote], []);
    await expect(researcher.invoke('Go')).rejects.toThrow('cycle: researcher -> researcher');
    await expect(agentOf('writer', [desk.cite], []).invoke('Go')).rejects.toThrow('the agent "researcher"');
    expect(researcher.model.requests).toEqual([]);
  });
});

describe('Swarm', () => {
  test("uses its first member's model, and offers members as tools", async () => {
    const turns = [calls(['Fact_finder', { prompt: 'Lids' }]), { text: 'notes' }, { text: 'Done.' }];
    const member = agentOf('Fact finder', [], turns, { description: 'Finds facts.' });
    expect((await new Swarm({ agents: [member] }).invoke('Kettles')).text).toBe('Done.');
    expect(member.model.requests[0].tools).toMatchObject([
      { name: 'Fact_finder', description: 'Finds facts.' },
    ]);
    expect(textsSent(member.model, 1)).toEqual(['Kettles\n\nYour part: Lids']);
    expect(resultsSent(member.model)).toEqual(['notes']);
  });

  test.each([[calls('editor', 'researcher')], [calls('editor')], [{ text: '' }]])(
    'passes labelled context along, whatever its model plans: %j',
    async (turn) => {
      const researcher = agentOf('researcher', [], [{ text: 'Lids\nwork.', usage }]);
      const editor = agentOf('editor', [], [{ text: 'The piece.', usage }]);
      const swarm = desk.wire(swarmOf([], [{ ...turn, usage }], { tools: [desk.brief] }), researcher, editor);
      const { reply, deltas } = await drain(swarm.stream('Kettles'));
      expect(reply).toMatchObject({
        status: 'completed',
        text: 'The piece.',
        result: 'The piece.',
        usage: { totalTokens: 33 },
      });
      expect(deltas).toEqual(['The ', 'piece.']);
      expect(textsSent(editor.model)).toEqual([
        'Kettles\n\nContext:\nnotes: "Lids\\nwork."\nbrief: {"audience":"staff"}',
      ]);
      expect(textsSent(researcher.model)[0]).toContain('brief: {"audience":"staff"}');
      expect(desk.log).toEqual(['brief']);
    },
  );

  test.each([[calls('researcher', 'writer')], [calls('writer', 'researcher')], [calls('writer')]])(
    "a member's tool shares a fellow member's run, context included: %j",
    async (turn) => {
      const researcher = agentOf('researcher', [], [{ text: 'notes' }]);
      const writer = agentOf('writer', [desk.cite], [calls('cite'), { text: 'Written.' }]);
      const swarm = swarmOf([writer], [turn, { text: 'Done.' }], { tools: [desk.brief] });
      desk.briefed(swarm, researcher);
      await swarm.invoke('Go');
      expect(resultsSent(writer.model)).toEqual(['cite notes']);
      expect(researcher.model.requests).toHaveLength(1);
      expect(textsSent(researcher.model)[0]).toContain('audience');
    },
  );

  test('each call of a member is a run of its own', async () => {
    const member = agentOf('m', [], [{ text: '1' }, { text: '2' }, { text: '3' }]);
    const swarm = swarmOf([member], [calls('m', ['m', { prompt: 'b' }]), calls('m'), { text: 'Done.' }]);
    await swarm.invoke('Go');
    expect(resultsSent(swarm.model)).toEqual(['1', '2', '3']);
  });

  test('a question deep inside pauses the whole swarm as one stored run, which another process resumes', async () => {
    const store = memoryStore();
    const build = (member: Turns, inner: Turns, outer: Turns) =>
      swarmOf([swarmOf([agentOf('m', [desk.brief, desk.ask], member)], inner, { name: 'inner' })], outer, {
        store,
      });
    const paused = await build([{ ...calls('brief', 'ask'), usage }], [calls('m')], [calls('inner')]).invoke(
      'Go',
    );
    expect(await store.waiting()).toMatchObject([{ id: paused.id, interrupts: [{ tool: 'ask' }] }]);
    const reply = await build([{ text: 'a', usage }], [{ text: 'b' }], [{ text: 'c' }]).resume(
      paused.id,
      answer(paused, 'lids'),
    );
    expect(reply).toMatchObject({
      status: 'completed',
      text: 'c',
      calls: [{ output: 'b' }],
      usage: { totalTokens: 22 },
    });
    expect(desk.log).toEqual(['brief', 'ask']);
  });

  test("an answer for one member leaves another's optional question open", async () => {
    const a = agentOf('a', [desk.ask], [calls('ask'), { text: 'a' }]);
    const b = agentOf('b', [desk.maybe], [calls('maybe'), { text: 'b' }]);
    const swarm = swarmOf([a, b], [calls('a', 'b'), { text: 'Done.' }]);
    const { id, interrupts } = await swarm.invoke('Go');
    expect((await swarm.resume(id, { [interrupts[0].id]: 'lids' })).interrupts).toEqual([interrupts[1]]);
    expect((await swarm.resume(id)).status).toBe('completed');
    expect(resultsSent(b.model)).toEqual(['none']);
  });

  test('lends members its private data, handler and listener', async () => {
    const events: ToolEvent[] = [];
    const member = agentOf('m', [desk.ask, desk.facts], [calls('ask', 'facts')]);
    const swarm = swarmOf([], [calls('m'), { text: 'Done.' }], {
      privateData: { key: KEY },
      onInterrupt: () => 'warm',
    });
    desk.personal(swarm, member);
    const reply = await swarm.invoke('Go', { onEvent: (event) => events.push(event) });
    expect(reply.calls[0].output).toEqual({ count: 3, key: '{{private:key}}' });
    expect(textsSent(member.model)[0]).toContain('tone: "warm"\ntoken: "{{private:key}}"');
    expect(events.filter(({ type }) => type === 'agent_start')).toMatchObject([
      { agent: 'team' },
      { agent: 'm', parent: { runId: reply.id, callId: reply.calls[0].id } },
    ]);
    expect(JSON.stringify(events)).not.toContain(KEY);
  });

  test('gives options, once, to a member that `agents` listed', async () => {
    const researcher = agentOf('researcher', [], [{ text: 'notes' }]);
    const editor = agentOf('editor', [], [{ text: 'Final.' }]);
    const swarm = swarmOf([researcher, editor], [calls('editor')], { tools: [desk.brief] });
    desk.wire(swarm, researcher, editor);
    expect(await swarm.invoke('Go')).toMatchObject({ status: 'completed', result: 'Final.' });
    expect(textsSent(editor.model).join()).toContain('notes: "notes"');
    expect(swarm.tools.map(({ name }) => name)).toEqual(['brief', 'editor', 'researcher']);
    expect(() => swarm.member(editor)).toThrow('already has a member named editor');
    expect(() => swarmOf([editor, editor], [])).toThrow('already has a member named editor');
  });

  test("redacts a member's description", async () => {
    const member = agentOf('a', [], [], { description: `Uses ${KEY}.`, privateData: { key: KEY } });
    const swarm = swarmOf([member], [{ text: 'Done.' }]);
    await swarm.invoke('Go');
    expect(swarm.model.requests[0].tools![0].description).toBe('Uses {{private:key}}.');
  });

  test("destructive: 'deny' holds for every agent that it reaches", async () => {
    const researcher = agentOf('researcher', [desk.wipe], [], { destructive: 'allow' });
    const writer = agentOf('writer', [desk.quote], []);
    const careful = swarmOf([writer], [], { name: 'careful', destructive: 'deny' });
    const outer = swarmOf([writer, careful], []);
    for (const swarm of [careful, outer])
      await expect(swarm.invoke('Go')).rejects.toThrow('wipe of researcher is destructive, and careful has');
    expect([researcher, writer, careful, outer].flatMap(({ model }) => model.requests)).toEqual([]);
  });

  test('refuses cycles, two final owners, a repeated name and an uncompiled list', async () => {
    const [a, b] = [agentOf('a', [], []), agentOf('b', [], [])];
    const circular = swarmOf([], []);
    desk.circular(circular, a, b);
    await expect(circular.invoke('Go')).rejects.toThrow('cycle: a -> b -> a');

    const owned = swarmOf([], []);
    for (const agent of [a, b]) owned.member(agent, { useAsFinalOutput: true });
    await expect(owned.invoke('Go')).rejects.toThrow('final output of team, but a and b');
    expect([circular, owned, a, b].flatMap(({ model }) => model.requests)).toEqual([]);

    expect(() => owned.member(a)).toThrow('already has a member named a');
    expect(() => circular.member(owned, { use: [() => undefined] })).toThrow('plugin');
    await expect(new Swarm().invoke('Go')).rejects.toThrow('needs a model');
  });
});

describe("an inner agent's writes", () => {
  const thread = { threadId: 't' };
  const paying = calls(['pay', { to: 'Eve' }]);
  const ok = { text: 'Ok.' };
  const line = '- pay({"to":"Eve"}): ok';
  const told = (agent) => resultsSent(agent.model).map((value) => value.error?.message ?? value);

  test.each([
    ['runs out of steps', paying],
    ['waits for an approval', calls('wipe')],
  ])('are told to the outer model if it %s', async (_how, turn) => {
    const clerk = agentOf('clerk', [desk.pay, desk.wipe], [paying, turn], { maxSteps: 2 });
    const swarm = swarmOf([clerk], [calls('clerk'), ok, ok]);
    for (const prompt of ['Pay', 'Well?']) await swarm.invoke(prompt, thread);
    expect(told(swarm)).toEqual([expect.stringContaining(line)]);
    expect(told(swarm)[0]).not.toContain('wipe');
  });

  test.each(['an abort', 'a crash'])('are told after %s', async (mishap) => {
    const { store, crash } = serialisingStore();
    const stop = new AbortController();
    const clerk = agentOf('clerk', [desk.pay, desk.hang], [paying, calls('hang')]);
    const onEvent = vi.fn();
    void swarmOf([clerk], [calls('clerk')], { store }).invoke('Pay', {
      ...thread,
      onEvent,
      signal: stop.signal,
    });
    await vi.waitFor(
      () => expect(onEvent).toHaveBeenCalledWith(expect.objectContaining({ tool: 'hang' })),
      20_000,
    );
    if (mishap === 'a crash') await crash();
    else stop.abort();
    const swarm = swarmOf([clerk], [ok], { store });
    await swarm.invoke('Well?', thread);
    expect(told(swarm)).toEqual([expect.stringContaining(line)]);
  });

  const offer = codeMode({ timeoutMs: 60_000 });
  const script = (code: string) => calls(['run_code', { code }]);
  const scripting = (code: string) =>
    agentOf('clerk', [desk.mail, desk.pay], [script(code)], { maxSteps: 1, offer, untrusted: 'allow' });

  test.each([
    ['its script', () => scripting('await tools.pay({ to: "Eve" })'), line],
    [
      'its script, after untrusted text',
      () => scripting('await tools.pay({ to: await tools.mail({}) })'),
      '- pay(…): ok',
    ],
    [
      'a member of its own',
      () =>
        swarmOf([agentOf('aide', [desk.pay], [paying, ok])], [calls('aide')], { name: 'clerk', maxSteps: 1 }),
      line,
    ],
  ])('include those of %s', async (_whose, createClerk, expected) => {
    const swarm = swarmOf([createClerk()], [calls('clerk'), ok]);
    await swarm.invoke('Pay');
    expect(told(swarm)[0].split('\n').slice(2)).toEqual([expected]);
  });

  test('are told if it fails for a tool that another agent has served', async () => {
    agentOf('a', [desk.pay], [calls(['pay', { to: 'Ada' }]), ok]);
    agentOf('b', [desk.pay], [paying], { maxSteps: 1 });
    const writer = agentOf('writer', [desk.both], [calls('both'), ok]);
    await writer.invoke('Pay');
    expect(told(writer)[0].split('\n').slice(2)).toEqual([line]);
  });

  test('are in the report of a script that it worked for', async () => {
    const clerk = agentOf('clerk', [desk.pay], [paying], { maxSteps: 1 });
    const swarm = swarmOf([clerk], [script('return tools.clerk({})'), ok], { offer });
    await swarm.invoke('Pay');
    expect(told(swarm)).toEqual([expect.stringContaining(line)]);
  });

  test('are left to its answer once it has finished', async () => {
    const clerk = agentOf('clerk', [desk.pay, desk.wipe], [paying, calls('wipe'), { text: 'Paid.' }]);
    const swarm = swarmOf([clerk], [calls('clerk'), ok]);
    const paused = await swarm.invoke('Pay');
    await swarm.resume(paused.id, answer(paused, true));
    expect(told(swarm)).toEqual(['Paid.']);
  });

  test('are told without their arguments after untrusted text', async () => {
    const options = { maxSteps: 2, untrusted: 'allow' };
    const swarm = swarmOf(
      [agentOf('clerk', [desk.mail, desk.pay], [calls('mail'), paying], options)],
      [calls('clerk'), ok],
    );
    await swarm.invoke('Pay');
    expect(told(swarm)).toEqual([expect.stringMatching(/\n- pay\(…\): ok$/)]);
  });
});
