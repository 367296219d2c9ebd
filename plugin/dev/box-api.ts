// What the page can ask of the user's toolbox. Every action goes through the toolbox's own methods.

import type { Agent } from '../../runtime/agent/agent.js';
import type { StreamEvent } from '../../runtime/agent/options.js';
import { profileOf } from '../../runtime/agent/profile.js';
import type { Invocation, ToolEvent } from '../../runtime/host.js';
import { ensure, keepNewest } from '../../runtime/maps.js';
import type { SessionOptions } from '../../runtime/run/index.js';
import type { StoredRun } from '../../runtime/stores/store.js';
import type { Toolbox } from '../../runtime/toolbox.js';
import type { BoxApi, Page, RunRow, Timeline } from './api.js';
import { catalogueOfBox } from './catalogue.js';
import { timelineOf } from './timeline.js';

const PAGE_SIZE = 50;

/** Of the invocations, stacks and rows that are kept in memory. */
const MAX_KEPT = 1000;

export function boxApi(box: Toolbox, locals: unknown): BoxApi {
  const agent = profileOf(box) && (box as Agent);
  const invocations = new Map<string, Invocation>();
  const controllers = new Map<string, AbortController>();
  const stacks = new Map<string, string>();
  const speaking = new Map<string, string>();
  const rows = new Map<string, RunRow>();

  const options: SessionOptions = {
    locals,
    answeredBy: 'toolwright dev',
    // The page asks the person, even where the toolbox has an `onInterrupt` that would answer in their place.
    pauses: () => true,
    // The memory store would otherwise keep only the runs that pause.
    isStored: 'always',
    onEvent(event: ToolEvent): void {
      const stack = event.type === 'call_end' && (event.cause as Error | undefined)?.stack;
      if (stack) keepNewest(stacks, `${event.runId} ${event.callId}`, stack, MAX_KEPT);
    },
  };

  async function timeline(run: StoredRun): Promise<Timeline> {
    return { ...(await timelineOf(box, run, stacks)), speaking: speaking.get(run.id) };
  }

  /** The page asks for its list every few seconds, and a run's records may be large. */
  async function rowOf(run: StoredRun): Promise<RunRow> {
    const key = `${run.id} ${run.status} ${+run.updatedAt}`;
    if (rows.has(key)) return rows.get(key)!;
    const { id, threadId, updatedAt, state, dryRun, title, calls } = await timeline(run);
    const row = { id, threadId, updatedAt, state, dryRun, title, calls };
    if (run.status !== 'running') keepNewest(rows, key, row, MAX_KEPT);
    return row;
  }

  /** `runs` has one run more than `size` if there are further pages. */
  async function pageOf<Item>(
    runs: StoredRun[],
    size: number,
    show: (run: StoredRun) => Promise<Item>,
  ): Promise<Page<Item>> {
    return { items: await Promise.all(runs.slice(0, size).map(show)), hasMore: runs.length > size };
  }

  async function stoppable<Value>(
    key: string,
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    const controller = new AbortController();
    controllers.set(key, controller);
    try {
      return await work(controller.signal);
    } finally {
      if (controllers.get(key) === controller) controllers.delete(key);
    }
  }

  /** Keeps the text of the step that is under way, which the store gets only when the step has ended. */
  async function follow(events: AsyncIterable<StreamEvent>): Promise<void> {
    let runId = '';
    try {
      for await (const event of events) {
        if (event.type === 'agent_start') runId ||= event.runId;
        if (event.type === 'text_delta') speaking.set(runId, (speaking.get(runId) ?? '') + event.text);
        if (event.type === 'model_end') speaking.delete(runId);
      }
    } finally {
      speaking.delete(runId);
    }
  }

  return {
    tools: async () => ({ ...catalogueOfBox(box, locals), agent: agent?.name, isDurable: box.store.durable }),
    async runs({ search, waiting, offset = 0 }) {
      const filter = { waiting, offset, limit: PAGE_SIZE + 1 };
      const byId = search ? await box.store.runs({ ...filter, id: search }) : [];
      const runs = byId[0] ? byId : await box.store.runs({ ...filter, threadId: search || undefined });
      return { ...(await pageOf(runs, PAGE_SIZE, rowOf)), offset };
    },
    async run({ id }) {
      const [run] = await box.store.runs({ id: String(id) });
      return run ? timeline(run) : null;
    },
    async thread({ threadId, limit }) {
      const runs = await box.store.runs({ threadId: String(threadId), limit: limit + 1 });
      const { items, hasMore } = await pageOf(runs, limit, timeline);
      return { items: items.toReversed(), hasMore };
    },
    async call({ key, tool, args, dryRun }) {
      // Only an explicit `false` runs a tool for real, and a run never changes from one kind to the other.
      const isDry = dryRun !== false;
      const name = `${isDry} ${key}`;
      const invocation = ensure(invocations, name, () => box.begin({ ...options, dryRun: isDry }));
      keepNewest(invocations, name, invocation, MAX_KEPT);
      return (await stoppable(key, (signal) => invocation.run([{ tool, args }], { signal }))).id;
    },
    async say({ threadId, text, dryRun }) {
      if (!agent) throw new Error('Only an agent can chat.');
      await stoppable(threadId, (signal) =>
        follow(agent.stream(text, { ...options, threadId, dryRun: dryRun !== false, signal })),
      );
    },
    stop: async ({ key }) => controllers.get(key)?.abort(),
    async answer({ id, answers }) {
      await stoppable<unknown>(id, (signal) =>
        agent
          ? follow(agent.resumeStream(id, answers, { ...options, signal }))
          : box.resume(id, answers, { ...options, signal }),
      );
    },
    async settle({ id, callId, decision }) {
      await (decision === 'retry'
        ? box.retry(id, callId, options)
        : box.settle(id, callId, decision, options));
    },
    async cancel({ id }) {
      await box.cancel(id);
    },
  };
}
