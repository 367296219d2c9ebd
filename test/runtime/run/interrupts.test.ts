import { Toolbox } from 'toolwright';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, gate, idle, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(`${preamble}
/** @format email */ type Email = string;
/** @format password */ type Password = string;
/** @minimum 0 */ type Amount = number;
enum Speed { Slow = 'slow', Fast = 'fast' }
export const slow = { until: Promise.resolve() };

@toolset({ prefix: 'ask' })
export class Ask {
  @toolify @dependsOnInterrupt('value', { prompt: 'Text?' }) text(value: string) { return value; }
  @toolify @dependsOnInterrupt('value') boolean(value: boolean) { return value; }
  @toolify @dependsOnInterrupt('value') number(value: Amount) { return value; }
  @toolify @dependsOnInterrupt('value') choice(value: 3 | 2 | 1) { return value; }
  @toolify @dependsOnInterrupt('value') speed(value: Speed) { return value; }
  @toolify @dependsOnInterrupt('value') email(value: Email) { return value; }
  @toolify @dependsOnInterrupt('value') password(value: Password) { return value.length + ' ' + value; }
  @toolify @dependsOnInterrupt('value', { inputType: 'choice', choices: ['a', 'b'] }) listed(value: string) { return value; }
  @toolify @dependsOnInterrupt('value', { handler: async (prompt) => 'own ' + prompt, prompt: 'Who?' })
  handled(value: string) { return value; }
  @toolify @dependsOnInterrupt('name') @dependsOnInterrupt('note')
  form(name: string, note = 'none') { log.push('form'); return name + ' ' + note; }
  @toolify({ destructive: true }) @dependsOnInterrupt('secret')
  login(secret: Password) { log.push(secret); }
  @toolify async plain() { await slow.until; log.push('plain'); return 1; }
  @toolify @dependsOnTool(() => Ask.prototype.text, 'text') shout(text: string) { return text.toUpperCase(); }
}
`);

const toolbox = (options = {}) => new Toolbox({ tools: [new m.Ask()], ...options });
const box = toolbox();
beforeEach(() => {
  m.log.length = 0;
  m.slow.until = Promise.resolve();
});

describe('with a handler', () => {
  it.each([
    ['text', 'text', ' as typed ', ' as typed '],
    ['boolean', 'boolean', 'yes', true],
    ['boolean', 'boolean', ' N ', false],
    ['number', 'number', '4.5', 4.5],
    ['choice', 'choice', '2', 2],
    ['speed', 'choice', 'FAST', 'fast'],
    ['listed', 'choice', 'b', 'b'],
    ['email', 'email', ' ada@example.com', 'ada@example.com'],
    ['password', 'password', 'hunter22', '8 {{private:value}}'],
  ])('%s asks for a %s and converts %j', async (tool, inputType, answer, output) => {
    const asked = [];
    const onInterrupt = (_, request) => asked.push(request.inputType) && answer;
    expect(await box.call(`ASK_${tool}`, {}, { onInterrupt })).toBe(output);
    expect(asked).toEqual([inputType]);
  });

  it.each([
    ['boolean', 'maybe'],
    ['number', ''],
    ['number', '0x10'],
    ['number', '-1'],
    ['choice', '4'],
    ['listed', 'c'],
    ['email', 'ada'],
    ['text', null],
  ])('%s refuses %j three times, saying why', async (tool, answer) => {
    const problems = [];
    const onInterrupt = (_, request) => problems.push(request.error?.code) && answer;
    await expect(box.call(`ASK_${tool}`, {}, { onInterrupt })).rejects.toMatchObject({
      code: 'invalid_answer',
    });
    expect(problems).toEqual([undefined, 'invalid_answer', 'invalid_answer']);
  });

  it("prefers the marker's handler to the toolbox's", async () => {
    expect(await toolbox({ onInterrupt: () => 'box' }).call('ASK_handled')).toBe('own Who?');
  });

  it('fails the call if the handler throws, or if call() has none', async () => {
    const onInterrupt = () => Promise.reject(new Error('window closed'));
    await expect(box.call('ASK_text', {}, { onInterrupt })).rejects.toThrow('window closed');
    await expect(box.call('ASK_text')).rejects.toThrow('Give onInterrupt');
  });

  it('aborts while a person is being asked', async () => {
    const controller = new AbortController();
    const onInterrupt = () => new Promise(() => controller.abort());
    expect(endings(await box.run(calls('ASK_form'), { onInterrupt, signal: controller.signal }))).toEqual([
      'aborted',
    ]);
  });
});

describe('with none', () => {
  it('pauses, and on resume runs no sibling again', async () => {
    const paused = await box.run(calls('ASK_shout', 'ASK_text', 'ASK_plain'));
    expect(paused.status).toBe('paused');
    expect(endings(paused)).toEqual(['waiting', 'waiting', 'ok']);
    expect(paused.interrupts).toStrictEqual([
      {
        id: expect.any(String),
        kind: 'input',
        tool: 'ASK_text',
        callId: 'ASK_text#1',
        arg: 'value',
        prompt: 'Text?',
        inputType: 'text',
      },
    ]);
    const done = await box.resume(paused.id, answers(paused, 'hi'));
    expect(done).toMatchObject({ id: paused.id, status: 'completed', interrupts: [] });
    expect(done.calls.map((call) => call.output)).toEqual(['HI', 'hi', 1]);
    expect(m.log).toEqual(['plain']);
  });

  it('gives parallel questions their own ids, and takes answers in any order', async () => {
    const paused = await box.run(calls('ASK_choice', 'ASK_choice'));
    const [first, second] = paused.interrupts;
    expect(first.choices).toEqual([3, 2, 1]);
    const half = await box.resume(paused.id, { [second.id]: 2 });
    expect(half.interrupts).toEqual([first]);
    expect((await box.resume(paused.id, { [first.id]: 1 })).calls.map((call) => call.output)).toEqual([1, 2]);
  });

  it('does not let a bad answer, a wrong id or an empty retry consume a question', async () => {
    const paused = await box.run(calls('ASK_number'));
    const [{ id }] = paused.interrupts;
    for (let tries = 0; tries < 5; tries++) {
      expect((await box.resume(paused.id, { [id]: 'lots' })).interrupts).toMatchObject([
        { id, error: { code: 'invalid_answer' } },
      ]);
    }
    await expect(box.resume(paused.id, { [id]: 1, typo: 1 })).rejects.toThrow('no interrupt "typo"');
    expect((await box.resume(paused.id)).interrupts).toMatchObject([{ id }]);
    expect((await box.resume(paused.id, { [id]: '7' })).calls[0].output).toBe(7);
  });

  it('collects all input before the body, and lets an optional question go unanswered', async () => {
    const paused = await box.run(calls('ASK_form', 'ASK_form'));
    const [name, , otherName, otherNote] = paused.interrupts.map(({ id }) => id);
    await box.resume(paused.id, { [otherNote]: 'late' });
    expect(m.log).toEqual([]);
    const done = await box.resume(paused.id, { [name]: 'Ada', [otherName]: 'Bo' });
    expect(done.calls.map((call) => call.output)).toEqual(['Ada none', 'Bo late']);
  });

  it('goes on with an invocation after a resume, even by another toolbox', async () => {
    const invocation = box.begin();
    const paused = await invocation.run(calls('ASK_text'));
    await toolbox({ store: box.store }).resume(paused.id, answers(paused, 'hi'));
    expect((await invocation.run(calls('ASK_shout'))).calls).toMatchObject([{ output: 'HI' }]);
  });

  it('takes an answer to an event while other calls still run', async () => {
    const slow = gate();
    m.slow.until = slow.promise;
    const onEvent = (event) =>
      event.type === 'interrupt' && box.resume(event.runId, { [event.interrupt.id]: 'hi' });
    const running = box.run(calls('ASK_text', 'ASK_plain'), { onEvent });
    await idle();
    slow.open();
    expect(endings(await running)).toEqual(['ok', 'ok']);
  });

  it('keeps a password in the process only, and asks for it again after a restart', async () => {
    const { store, written } = serialisingStore();
    for (const restart of [false, true]) {
      const first = toolbox({ store });
      const paused = await first.run(calls('ASK_login'));
      const approving = await first.resume(paused.id, answers(paused, 'hunter22'));
      expect(approving.interrupts[0].injected).toEqual({ secret: '{{private:secret}}' });
      const second = restart ? toolbox({ store }) : first;
      const next = await second.resume(paused.id, answers(approving, true));
      expect(next.interrupts).toEqual(restart ? paused.interrupts : []);
      if (restart) await second.resume(paused.id, answers(paused, 'hunter22'));
    }
    expect(m.log).toEqual(['hunter22', 'hunter22']);
    expect(written.join()).not.toContain('hunter22');
  });
});
