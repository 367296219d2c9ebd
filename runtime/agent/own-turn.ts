// A tool runs while its invocation has the thread's turn. If it asked for that turn too, each would wait for the
// other. Only the async context tells such a request from that of another user, who simply has to wait.

/** Names a turn: where its thread is kept, the thread, and the agent. */
export type TurnKey = readonly [place: unknown, threadId: string | undefined, agent?: string];

interface Body {
  readonly turn: TurnKey;
  readonly outer: Body | undefined;
  isRunning: boolean;
}

/** What is used of `AsyncLocalStorage`, which the core cannot import. */
interface AsyncContext {
  getStore(): Body | undefined;
  run<Value>(body: Body, work: () => Value): Value;
  disable(): void;
}

let context: AsyncContext | undefined;
let running = 0;

/** Runs a tool's body, and notes for all that it calls whose turn it is in. */
export async function withinTurn<Value>(turn: TurnKey, work: () => Promise<Value>): Promise<Value> {
  const hooks = context ? undefined : globalThis.process?.getBuiltinModule?.('node:async_hooks');
  if (hooks) context = new hooks.AsyncLocalStorage<Body>();
  if (!context) return work();
  const body = { turn, outer: context.getStore(), isRunning: true };
  running++;
  try {
    return await context.run(body, work);
  } finally {
    body.isRunning = false;
    // Before Node 24, a context that is in use slows down every promise of the process.
    if (--running === 0 && Number.parseInt(process.versions.node) < 24) context.disable();
  }
}

export function refuseOwnTurn(wanted: TurnKey): void {
  for (let body = context?.getStore(); body; body = body.outer) {
    if (!body.isRunning || body.turn.some((part, at) => part !== wanted[at])) continue;
    throw new Error(
      `A tool cannot invoke, resume or cancel its own agent on its own thread: that would wait for the tool to end. ` +
        `Use another threadId, or an agent with another name.`,
    );
  }
}
