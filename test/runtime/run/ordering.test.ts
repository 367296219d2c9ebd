import { Agent, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { coreOf } from '../../../dist/runtime/run/index.js';
import { compile } from '../../support/compile.js';
import { calls, endings, gate, idle, preamble } from '../support.js';

const COMBINATIONS = ['after each', 'after all', 'before each', 'before all'];

const declare = (marker: string) =>
  COMBINATIONS.map((combination) => {
    const [timing, instanceControl] = combination.split(' ');
    return `'${combination}': toolify((gate?: number) => work('own', gate), { name: 'own_${marker}_${timing}_${instanceControl}',
      use: [${marker}(other, { timing: '${timing}', instanceControl: '${instanceControl}' })] })`;
  }).join(',\n');

const { module: m } = await compile(`${preamble}
export const gates: Promise<void>[] = [];
async function work(name: string, gate?: number) {
  if (gate === -1) throw new Error('broken');
  if (gate !== undefined) await gates[gate];
  log.push(name);
}
export const other = toolify((gate?: number) => work('other', gate));
export const awaiting = { ${declare('dependsOnAwaitFor')} };
export const reevaluating = { ${declare('dependsOnReevaluate')} };
export const finish = toolify(() => work('finish'), { finalTool: true });
export const tidy = toolify(() => work('tidy'), { use: [dependsOnAwaitFor(finish)] });
`);

beforeEach(() => void (m.log.length = m.gates.length = 0));

function start(own) {
  const events = [];
  const onEvent = (event) => event.type === 'enrichment' && events.push(event);
  const box = new Toolbox({ tools: [m.other, own], onEvent });
  const invocation = box.begin();
  const turn = async (...tools) => endings(await invocation.run(calls(...tools)));
  return { box, turn, events, own: own.name as string };
}

describe.each(['after', 'before'])('dependsOnAwaitFor %s', (timing) => {
  function roles(instanceControl: string) {
    const { turn, own } = start(m.awaiting[`${timing} ${instanceControl}`]);
    const [first, second] = timing === 'after' ? ['other', own] : [own, 'other'];
    const [early, late] = timing === 'after' ? ['other', 'own'] : ['own', 'other'];
    return { turn, first, second, early, late };
  }

  it('each: call n waits for the n-th success', async () => {
    const { turn, first, second, early, late } = roles('each');
    const slow = gate();
    m.gates.push(slow.promise);
    const running = turn(second, second, first, [first, { gate: 0 }]);
    await idle();
    expect(m.log).toEqual([early, late]);
    slow.open();
    expect(await running).toEqual(['ok', 'ok', 'ok', 'ok']);
    expect(await turn(second)).toEqual(['await_pending']);
    expect(await turn(second, first)).toEqual(['ok', 'ok']);
  });

  it('all: waits for every call to end, of which one must succeed', async () => {
    const { turn, first, second, early, late } = roles('all');
    const slow = gate();
    m.gates.push(slow.promise);
    const running = turn(second, second, first, [first, { gate: 0 }], [first, { gate: -1 }]);
    await idle();
    expect(m.log).toEqual([early]);
    slow.open();
    await running;
    expect(m.log).toEqual([early, early, late, late]);
  });

  it.each(['each', 'all'])(
    '%s: fails with nothing to wait for, or only a failure',
    async (instanceControl) => {
      const { turn, first, second } = roles(instanceControl);
      expect(await turn(second)).toEqual(['await_pending']);
      expect(await turn(second, [first, { gate: -1 }])).toEqual(['dependency_failed', 'tool_failed']);
      expect(m.log).toEqual([]);
    },
  );
});

describe('dependsOnReevaluate', () => {
  const HELD = 'reevaluate_required';

  it('after each: every result is a boundary', async () => {
    const { turn, events, own } = start(m.reevaluating['after each']);
    expect(await turn(own)).toEqual([HELD]);
    expect(await turn(own, 'other', 'other')).toEqual([HELD, 'ok', 'ok']);
    const event = {
      type: 'enrichment',
      phase: 'reevaluate_accrued',
      source: 'dependency',
      triggerTool: 'other',
      targetTool: own,
    };
    expect(events).toStrictEqual([event, event]);
    expect(await turn(own)).toEqual(['ok']);
    expect(await turn('other', own)).toEqual(['ok', HELD]);
    expect(events).toHaveLength(3);
  });

  it('after all: one boundary, which never fires again', async () => {
    const { turn, events, own } = start(m.reevaluating['after all']);
    expect(await turn(own, 'other', 'other')).toEqual([HELD, 'ok', 'ok']);
    expect(await turn('other', own)).toEqual(['ok', 'ok']);
    expect(events).toHaveLength(1);
  });

  it('before each: every referenced call is held once', async () => {
    const { turn, events, own } = start(m.reevaluating['before each']);
    expect(await turn(own, 'other', 'other')).toEqual([HELD, HELD, HELD]);
    expect(await turn(own, 'other', 'other')).toEqual(['ok', 'ok', 'ok']);
    expect(events).toHaveLength(2);
    expect(await turn('other')).toEqual([HELD]);
    expect(events).toHaveLength(3);
  });

  it('before all: the referenced calls are held in one turn only', async () => {
    const { turn, events, own } = start(m.reevaluating['before all']);
    expect(await turn('other', 'other', own)).toEqual([HELD, HELD, HELD]);
    expect(await turn('other', own)).toEqual(['ok', 'ok']);
    expect(await turn('other', 'other')).toEqual(['ok', 'ok']);
    expect(events).toHaveLength(1);
  });

  it('does not take a turn that overlaps the boundary for one after it', async () => {
    const { turn, own } = start(m.reevaluating['after each']);
    expect(await Promise.all([turn('other'), turn(own)])).toEqual([['ok'], [HELD]]);
  });

  it('credits a model that planned the boundary itself, with no second event', async () => {
    const { box, events } = start(m.reevaluating['after each']);
    await coreOf(box).open().turn(calls('other'), { reevaluate: true });
    expect(events).toMatchObject([{ source: 'llm' }]);
  });
});

it("runs an agent's final tool after every call that does not wait for it", async () => {
  const box = new Agent({ model: scriptedModel([]), tools: [m.other, m.finish, m.tidy] });
  m.gates.push(idle());
  await box.run(calls('tidy', 'finish', ['other', { gate: 0 }]));
  expect(m.log).toEqual(['other', 'finish', 'tidy']);
});
