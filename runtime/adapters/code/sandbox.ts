// One execution of a script, in QuickJS on a worker thread.

import { run, RunError } from 'run';
import { messageOf } from '../../errors.js';
import { isObject } from '../../schema/kinds.js';
import { Clock } from './clock.js';
import { HOST } from './guest.js';
import { compile } from './source.js';

export interface Limits {
  readonly timeoutMs: number;
  readonly memoryBytes: number;
  readonly maxCalls: number;
}

/** The host's side of an execution, which answers the script's calls. */
export interface Guide {
  /** What the guest begins with. */
  readonly start: object;
  /**
   * Is given a turn as the guest wrote it, and gives the reply. Without one, the execution is `stopped`. It should give
   * up waiting for the turn when `isWanted` resolves, as the worker is then needed elsewhere.
   */
  turn(request: unknown, isWanted: Promise<void>): Promise<object | undefined>;
  /** Memory beside the script's own, for what the sandbox leaks. An execution that needs more raises it, and is `stopped`. */
  spareBytes: number;
}

/** How an execution ended. A script can forge all of it. */
export interface Exit {
  /** What the script returned. */
  readonly value?: unknown;
  readonly error?: string;
  /** The number of the call whose error the script did not catch. */
  readonly call?: unknown;
  readonly limit?: keyof Limits;
  readonly stopped?: true;
  readonly logs?: readonly string[];
}

const UNLIMITED = 2 ** 31 - 1;
const RETRY_MS = 25;
/** How often a script that finds no free worker asks a waiting script to give up its own. */
const ASK_EVERY = 10;
/** A script whose turn takes longer gives up its worker unasked. */
const PATIENCE_MS = 5000;
/** A reply goes to the guest in pieces of this size, which is as much as an error's message may carry. */
const PIECE = new Uint8Array(16 * 1024);
/** The sandbox never frees the promise and the record of a host call. They take a little less than this. */
const LEAK_BYTES = 1200;
/** What a result may nest, which is less than any later step can copy or send. */
const MAX_DEPTH = 100;
/** How many lines the sandbox puts before a script. They count in the stacks that the guest sees. */
const PRELUDE_LINES = 2;

/** Each makes an execution that waits for its calls give up its worker. The one that has waited longest is first. */
const idlers = new Set<() => void>();

export async function execute(
  code: string,
  guide: Guide,
  limits: Limits,
  signal: AbortSignal,
): Promise<Exit> {
  let source: string;
  try {
    source = compile(code);
  } catch (thrown) {
    return { error: `SyntaxError: ${messageOf(thrown).replace(/\((\d+):\d+\)$/, '(line $1)')}` };
  }
  const lines = code.split('\n').length;
  for (let tries = 1; ; tries++) {
    const exit = await attempt(source, lines, guide, limits, signal);
    if (exit) return exit;
    if (signal.aborted) return { stopped: true };
    if (tries % ASK_EVERY === 0) idlers.values().next().value?.();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Runs the script once. Gives nothing if every worker is busy, since the sandbox has no queue. */
async function attempt(
  source: string,
  lines: number,
  guide: Guide,
  { timeoutMs, memoryBytes }: Limits,
  signal: AbortSignal,
): Promise<Exit | undefined> {
  const own = new AbortController();
  let early: Exit | undefined;
  let fault: { thrown: unknown } | undefined;
  const stop = (exit: Exit): void => {
    early ??= exit;
    own.abort();
  };
  const clock = new Clock(timeoutMs, () => stop({ limit: 'timeoutMs' }));
  const abortSignal = AbortSignal.any([signal, own.signal]);
  let unsent = '';
  let leaked = 0;
  const host = {
    start: (): string => (clock.start(), JSON.stringify(guide.start)),
    async turn(request: unknown): Promise<void> {
      clock.pause();
      // The guest ends when it gets no reply, which spares its worker. Only a script that goes round it asks again.
      if (early) return own.abort();
      const reply = await whileIdle((isWanted) => guide.turn(request, isWanted)).catch(
        (thrown: unknown) => void (fault = { thrown }),
      );
      unsent = JSON.stringify(reply ?? null);
      leaked += Math.ceil(Buffer.byteLength(unsent) / PIECE.length) * LEAK_BYTES;
      if (!reply || leaked > guide.spareBytes) {
        guide.spareBytes = Math.max(guide.spareBytes, 4 * leaked);
        early ??= { stopped: true };
        unsent = 'null';
      }
      clock.start();
      // After an abort the sandbox may not listen any more, and an unhandled rejection would end the process.
      if (!abortSignal.aborted) host.nextPiece();
    },
    // The sandbox never frees what a host function returns or throws. The guest can empty an error, though, so a reply
    // is thrown to it in pieces.
    nextPiece(): never {
      const piece = unsent.slice(0, new TextEncoder().encodeInto(unsent, PIECE).read);
      unsent = unsent.slice(piece.length);
      throw new RunError(piece, unsent ? 'MORE' : 'LAST');
    },
  };
  let exit: Exit;
  try {
    const result = await run({
      source,
      hostFunctions: { [HOST]: host },
      abortSignal,
      limits: {
        timeoutMs: UNLIMITED,
        memoryLimitBytes: Math.min(memoryBytes + guide.spareBytes, UNLIMITED),
        maxSourceBytes: UNLIMITED,
        maxResultBytes: memoryBytes,
        maxHostFunctionArgumentsBytes: memoryBytes,
        maxContinuationBytes: UNLIMITED,
        maxBridgeRequests: UNLIMITED,
        maxInFlightBridgeRequests: 1,
        // The sandbox's own console writes to the host's output, which may be an MCP connection.
        maxConsoleOutputBytes: 1,
      },
    });
    exit = readExit('value' in result ? result.value : undefined, lines);
  } catch (thrown) {
    const { code } = thrown as { code?: string };
    if (code === 'RUN_CONCURRENCY_LIMIT') return undefined;
    exit = code === 'RUN_TIMEOUT' ? { limit: 'timeoutMs' } : failure(messageOf(thrown), '', lines);
  } finally {
    clock.end();
  }
  if (fault) throw fault.thrown;
  return early ?? (signal.aborted ? { stopped: true } : exit);
}

async function whileIdle<Value>(wait: (isWanted: Promise<void>) => Promise<Value>): Promise<Value> {
  let giveUp!: () => void;
  const isWanted = new Promise<void>((resolve) => (giveUp = () => resolve()));
  const timer = setTimeout(giveUp, PATIENCE_MS);
  idlers.add(giveUp);
  try {
    return await wait(isWanted);
  } finally {
    clearTimeout(timer);
    idlers.delete(giveUp);
  }
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || !value) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeper(inner, levels - 1));
}

function readExit(text: unknown, lines: number): Exit {
  const exit: unknown = JSON.parse(String(text));
  const { json, error, stack, call, isFlood, logs: given } = isObject(exit) ? exit : ({} as never);
  const logs = Array.isArray(given) ? given.map(String) : [];
  if (isFlood) return { limit: 'maxCalls', logs };
  if (typeof error === 'string') return { ...failure(error, stack, lines), call, logs };
  const value: unknown = typeof json === 'string' ? JSON.parse(json) : undefined;
  if (!nestsDeeper(value, MAX_DEPTH)) return { value, logs };
  return { error: `RangeError: Its result is nested more than ${MAX_DEPTH} levels deep.`, logs };
}

function failure(error: string, stack: unknown, lines: number): Exit {
  // After an `await`, the sandbox does not recognise the end of its own budget of instructions.
  if (error.endsWith('InternalError: interrupted')) return { limit: 'timeoutMs' };
  // QuickJS throws `null` when it has no memory left even for an error.
  if (
    /^(?:(?:Job execution error: )?InternalError: |Host function result .*)?(?:out of memory|string too long)|^null$/.test(
      error,
    )
  )
    return { limit: 'memoryBytes' };
  const line = Array.from(String(stack).matchAll(/run\.js:(\d+)/g), ([, at]) => +at! - PRELUDE_LINES).find(
    (at) => at > 0 && at <= lines,
  );
  return { error: line ? `${error} (line ${line})` : error };
}
