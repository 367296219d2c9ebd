// Random histories of approvals on every host, held to a model that knows only what each person saw and answered.

import fc from 'fast-check';
import { memoryStore } from 'toolwright';
import { describe, expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { gate } from '../../support.js';
import { type Decision, hosts, type Reply, type Step } from './hosts.js';

const NARROW = 50;

/** What each deploy adds to the parameters of the two guarded tools, and to their permissions. */
const VERSIONS = {
  first: ['cents: number', `'delete'`],
  optional: ['cents: number', `'delete'`, 'note?: string'],
  narrower: [`/** @maximum ${NARROW} */ cents: number`, `'delete'`],
  admin: ['cents: number', `'delete', 'admin'`],
};

const versionSource = ([version, [cents, permissions, extra = '']]) => `
export function ${version}(bank: Bank) {
  const account = toolify((id: string) => ({ id, balance: bank.balance(id) }), { name: 'account' });
  const deposit = toolify((id: string) => bank.deposit(id), { name: 'deposit', permissions: ['write'] });
  const pay = toolify(
    (ref: string, ${cents}, from: { id: string; balance: number }, ${extra}) => bank.pay(from.id, ref, cents, from.balance),
    { name: 'pay', destructive: true, permissions: [${permissions}], use: [dependsOnTool(account, 'from')] });
  const close = toolify(
    async (ref: string, ${cents}, id: string, dryRun: boolean, ${extra}) => dryRun
      ? new DryRunOutcome({ tool: 'close', plans: [{ operation: 'delete', target: 'balance', before: bank.balance(id) }] })
      : bank.pay(id, ref, cents, bank.balance(id)),
    { name: 'close', destructive: true, permissions: [${permissions}], use: [dryRunCapable] });
  return [account, deposit, pay, close];
}`;

const { module: versions } = await compile(
  Object.fromEntries([
    [
      'main.ts',
      Object.keys(VERSIONS)
        .map((version) => `export * from './${version}.js';`)
        .join('\n'),
    ],
    ...Object.entries(VERSIONS).map((entry) => [
      `${entry[0]}.ts`,
      `import { dependsOnTool, dryRunCapable, DryRunOutcome, toolify } from 'toolwright';
       interface Bank {
         balance(id: string): number;
         deposit(id: string): Promise<string>;
         pay(id: string, ref: string, cents: number, balance: number): Promise<string>;
       }
       ${versionSource(entry)}`,
    ]),
  ]),
);

interface Payment {
  ref: string;
  cents: number;
  balance: number;
  isAdmin: boolean;
}

/** A bank and a store, and one process at a time that serves them. */
class World {
  readonly store = memoryStore();
  readonly payments: Payment[] = [];
  readonly #balances = new Map<string, number>();
  /** Counts the writes, deploys and crashes. */
  changes = 0;
  version = 'first';
  #process;

  constructor(private readonly host) {
    this.deploy('first');
  }

  /** Starts a process. It dies at a chosen use of the store or the bank, and does nothing from then on. */
  deploy(version: string) {
    const claims = new Set();
    const death = gate<Reply>();
    const process = { life: Infinity, died: death.promise, send: undefined };
    const mortal =
      (work) =>
      async (...args) => {
        if (process.life-- > 0) return work(...args);
        for (const claim of claims) if (claims.delete(claim)) await claim.release('unchanged');
        death.open({});
        return new Promise(() => undefined);
      };
    const watch = (claim) =>
      claim &&
      claims.add(claim) && {
        records: claim.records,
        append: mortal((records) => claim.append(JSON.parse(JSON.stringify(records)))),
        release: mortal((...args) => claims.delete(claim) && claim.release(...args)),
      };
    const store = {
      ...Object.fromEntries(Object.entries(this.store).map(([name, method]) => [name, mortal(method)])),
      durable: true,
      create: mortal(async (...args) => watch(await this.store.create(...args))),
      claim: mortal(async (...args) => watch(await this.store.claim(...args))),
    };
    const balance = (id: string) => this.#balances.get(id) ?? 1000;
    const add = (id: string, cents: number) => (this.changes++, this.#balances.set(id, balance(id) + cents));
    const bank = {
      balance,
      deposit: mortal((id) => (add(id, 500), 'Deposited')),
      pay: mortal((id, ref, cents, seen) => {
        this.payments.push({ ref, cents, balance: seen, isAdmin: version === 'admin' });
        add(id, -cents);
        return mortal(() => `Paid ${cents}`)();
      }),
    };
    process.send = this.host({ tools: versions[version](bank), store });
    this.#process = process;
    this.version = version;
    this.changes++;
  }

  /** The reply is empty if the process died first. */
  async send(request, life = Infinity): Promise<Reply> {
    const process = Object.assign(this.#process, { life });
    const reply = await Promise.race([process.send(structuredClone(request)), process.died]);
    if (life < Infinity) this.deploy(this.version);
    return reply;
  }
}

/** One call that a model made, and all that its person has seen and answered. */
interface Conversation {
  call: Step;
  threadId?: string;
  asks: { saved: unknown; seen: Payment; changes: number; decision?: Decision }[];
  approved: Payment[];
  paid: Payment[];
  isDenied?: boolean;
  /** An old answer has come again, so it is not clear which prompt its person has in view. */
  isForked?: boolean;
  hasEnded?: boolean;
}

function seenIn(prompt: string, version: string): Payment {
  const [ref, cents, balance] = [/ref: "(\w+)"/, /cents: (\d+)/, /balance"?: ?(-?\d+)/].map(
    (pattern) => pattern.exec(prompt)![1],
  );
  return { ref, cents: +cents, balance: +balance, isAdmin: version === 'admin' };
}

const MOVES = [
  'ask',
  'ask',
  'ask',
  'approve',
  'approve',
  'edit',
  'deny',
  'replay',
  'write',
  'crash',
  'crash',
  'deploy',
];

async function play(seed: number, { host, threads, takesEdits }, log: string[]) {
  const dice = fc.sample(fc.nat(), { seed, numRuns: 300, unbiased: true });
  const below = (bound: number) => dice.pop()! % bound;
  const pick = (items) => items[below(items.length)];
  const world = new World(host);
  const conversations: Conversation[] = [];

  /** Sends one request, or the same one twice at once, and holds what it paid to the model. */
  async function send(one: Conversation, extra = {}, life = Infinity, copies = 1) {
    const request = { steps: [one.call], threadId: one.threadId, ...extra };
    const replies = await Promise.all(Array.from({ length: copies }, () => world.send(request, life)));
    const paid = world.payments.splice(0);
    log.push(`  ${JSON.stringify([replies.map(({ told, prompt }) => told ?? prompt), paid])}`);
    one.paid.push(...paid);
    expect(one.paid.length, 'A write ran twice.').toBeLessThan(2);
    for (const payment of paid) {
      expect(one.approved, 'A write ran on values that nobody approved.').toContainEqual(payment);
      expect(one.isDenied, 'A write ran after its denial.').toBeFalsy();
      if (world.version === 'narrower') expect(payment.cents).toBeLessThanOrEqual(NARROW);
      if (life === Infinity)
        expect(replies.map(({ told }) => told).join()).toContain(`Paid ${payment.cents}`);
    }
    for (const { prompt, saved, told } of replies) {
      // After an invalid answer the old prompt comes again, and is no fresher than it was.
      const changes = prompt?.startsWith('Invalid') ? one.asks.at(-1)!.changes : world.changes;
      if (saved) one.asks.push({ saved, seen: seenIn(prompt!, world.version), changes });
      if (told?.includes('Paid'))
        expect(one.paid, 'The model was told of a write that never ran.').toHaveLength(1);
    }
    one.hasEnded ||= replies.every(({ told }) => told !== undefined);
    return replies[0];
  }

  async function answer(one: Conversation, ask, decision: Decision, life = Infinity, copies = 1) {
    log.push(
      `answer ${one.threadId} ${ask.seen.ref}.${one.asks.indexOf(ask)} ${JSON.stringify([decision, life, copies])}`,
    );
    const isFirst = !ask.decision && !one.hasEnded && ask === one.asks.at(-1) && life === Infinity;
    const isUndisturbed = isFirst && !one.isForked && ask.changes === world.changes;
    one.isForked ||= !!ask.decision;
    if (decision.approve) one.approved.push({ ...ask.seen, cents: decision.args?.cents ?? ask.seen.cents });
    ask.decision ??= decision;
    const { told, prompt } = await send(one, { saved: ask.saved, decision }, life, copies);
    if (isFirst && !decision.approve && !one.paid[0] && !(one.isForked && prompt)) {
      expect(told, 'Declining always works.').toMatch(/Too much|execution-denied/);
      one.isDenied = true;
    }
    if (isUndisturbed && decision.approve && (takesEdits || !decision.args) && !prompt)
      expect(one.paid, 'An approval that nothing had outdated ran nothing.').toHaveLength(1);
    if (isUndisturbed && decision.approve && !decision.args) expect(prompt).toBeUndefined();
  }

  for (let step = 0; step < 30; step++) {
    const open = conversations.filter(({ hasEnded, asks }) => !hasEnded && asks[0]);
    const answered = conversations.filter(({ asks }) => asks.some(({ decision }) => decision));
    const [move, one, threadId] = [pick(MOVES), pick(open), pick(threads)];
    const id = threadId ?? 'shared';
    if (move === 'deploy') {
      world.deploy(pick(Object.keys(VERSIONS)));
      log.push(`deploy ${world.version}`);
    } else if (move === 'write') {
      log.push(`write ${threadId}`);
      const { told } = await world.send({ steps: [{ tool: 'deposit', args: { id } }], threadId });
      expect(told).toContain('Deposited');
    } else if (move === 'replay' && answered[0]) {
      // An old page may send the same answer again, or a yes after a no.
      const old = pick(answered);
      const ask = pick(old.asks.filter(({ decision }) => decision));
      await answer(old, ask, ask.decision.approve ? ask.decision : { approve: true });
    } else if (move === 'ask' || !one) {
      const common = { ref: `r${step}`, cents: 1 + below(2 * NARROW) };
      const call = pick([
        { tool: 'pay', args: { ...common, from: { id } } },
        { tool: 'close', args: { ...common, id } },
      ]);
      log.push(`ask ${threadId} ${JSON.stringify(call)}`);
      conversations.push({ call, threadId, asks: [], approved: [], paid: [] });
      await send(conversations.at(-1)!);
    } else {
      const ask = one.asks.at(-1)!;
      const args = { ...one.call.args, cents: 1 + ((ask.seen.cents + below(9)) % NARROW) };
      if (move === 'deny') await answer(one, ask, { approve: false, reason: 'Too much.' });
      else if (move === 'edit') await answer(one, ask, { approve: true, args });
      else if (move === 'crash') await answer(one, ask, { approve: true }, below(30));
      else await answer(one, ask, { approve: true }, Infinity, 1 + below(2));
    }
  }

  // Nothing is stranded: a person who goes on saying yes comes to an end.
  for (const one of conversations.filter(({ asks }) => asks[0])) {
    for (let round = 0; round < 6 && !one.hasEnded; round++)
      await answer(one, one.asks.at(-1), { approve: true });
    expect(one.hasEnded).toBe(true);
  }
  return conversations.filter(({ paid }) => paid[0]).length;
}

const threads = ['ada', 'ben'];
const SEEDS = 10;

describe.each([
  { name: 'Toolbox', threads, takesEdits: true },
  { name: 'Agent', threads, takesEdits: true },
  { name: 'MCP', threads },
  { name: 'AI SDK', threads },
  { name: 'OpenAI Agents', threads },
  { name: 'OpenAI Agents', threads: [undefined] },
  { name: 'OpenAI Agents with rejectCall', threads },
  { name: 'OpenAI Agents with rejectCall', threads: [undefined] },
  { name: 'AI SDK', threads: [undefined] },
  { name: 'createAgent', threads, takesEdits: true },
  { name: 'ToolNode', threads, takesEdits: true },
])('%$. $name, in the threads $threads', (setup) => {
  test('runs no write twice, and none on values that nobody approved', async () => {
    let paid = 0;
    for (let seed = 1; seed <= SEEDS; seed++) {
      const log: string[] = [];
      paid += await play(seed, { ...setup, host: hosts[setup.name] }, log).catch((thrown) => {
        throw Object.assign(thrown, { message: `${thrown.message}\nSeed ${seed}:\n${log.join('\n')}` });
      });
    }
    expect(paid).toBeGreaterThan(SEEDS);
  });
});

describe('a history that few seeds reach', () => {
  const close = { tool: 'close', args: { ref: 'r', cents: 5, id: 'ada' } };

  async function begin(name: string, threadId?: string) {
    const world = new World(hosts[name]);
    const request = { steps: [close], threadId };
    return {
      world,
      first: await world.send(request),
      ask: () => world.send(request),
      answer: ({ saved }: Reply, approve: boolean, life?: number) =>
        world.send({ ...request, saved, decision: { approve } }, life),
      write: () => world.send({ steps: [{ tool: 'deposit', args: { id: 'ada' } }], threadId }),
    };
  }

  test('without a thread, an approval that is repeated after a crash is held to its plan', async () => {
    for (let life = 0; life < 35; life++) {
      const { world, first, answer, write } = await begin('AI SDK');
      await answer(first, true, life);
      await write();
      await answer(first, true);
      expect(world.payments.filter(({ balance }) => balance !== 1000)).toEqual([]);
    }
  });

  test.each(['AI SDK', 'OpenAI Agents'])(
    'in %s, a denial after an approval that crashed runs nothing',
    async (name) => {
      for (let life = 0; life < 35; life++) {
        const { world, first, answer } = await begin(name, 'ada');
        await answer(first, true, life);
        const { length } = world.payments;
        await answer(first, false);
        await answer(first, true);
        expect(world.payments).toHaveLength(length);
      }
    },
  );

  test('an MCP caller who is unknown is asked again about a plan that has changed', async () => {
    const { world, first, answer, write } = await begin('MCP');
    await write();
    const second = await answer(first, true);
    expect([second.prompt, world.payments]).toEqual([expect.stringContaining('1500'), []]);
    expect((await answer(second, true)).told).toBe('Paid 5');
  });

  describe.each([
    ['AI SDK', 'ada'],
    ['AI SDK', undefined],
    ['OpenAI Agents', 'ada'],
    ['OpenAI Agents', undefined],
  ])('with equal calls in %s, in the thread %s', (name, threadId) => {
    test('a replayed approval does not run a later one', async () => {
      const { world, first, ask, answer } = await begin(name, threadId);
      await answer(first, true);
      const twin = await ask();
      await answer(first, true);
      expect(world.payments).toHaveLength(1);
      await answer(twin, true);
      expect(world.payments).toHaveLength(2);
    });

    test('a denial ends its own for good, and no other', async () => {
      const { world, first, ask, answer } = await begin(name, threadId);
      const twin = await ask();
      await answer(first, false);
      await answer(first, true);
      expect(world.payments).toEqual([]);
      expect((await answer(twin, true)).told).toBe('Paid 5');
    });

    test('an approval does not run the plan that was shown for the other', async () => {
      const { world, first, ask, answer, write } = await begin(name, threadId);
      await write();
      await ask();
      expect((await answer(first, true)).told).toContain('Call it again to ask anew');
      expect(world.payments).toEqual([]);
    });
  });

  test('LangGraph takes a denial after a deploy that would ask again', async () => {
    const { world, first, answer } = await begin('createAgent', 'ada');
    world.deploy('admin');
    expect((await answer(first, false)).told).toContain('approval_denied');
  });

  test("LangGraph gives no old checkpoint's answer to a later question", async () => {
    for (let life = 0; life < 20; life++) {
      const { world, first, answer, write } = await begin('ToolNode', 'ada');
      await write();
      const second = await answer(first, true);
      await write();
      await answer(second, true, life);
      await answer(first, true);
      await answer(second, true);
      expect(world.payments).toEqual([]);
    }
  });
});
