// One execution of a script, in QuickJS on a worker thread.

import { run } from 'run';
import { transform } from 'sucrase';
import { messageOf } from '../../errors.js';
import { isObject } from '../../schema/kinds.js';
import { Clock } from './clock.js';
import { HOST, programOf } from './guest.js';

export interface Limits {
  readonly timeoutMs: number;
  readonly memoryBytes: number;
  readonly maxCalls: number;
}

export interface Guide {
  /** What the guest begins with. */
  readonly start: object;
  /** Is given a turn as the guest wrote it, and gives the reply. Without one, the execution is `stopped`. */
  turn(request: unknown): Promise<object | undefined>;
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
/** The sandbox puts these before a script, and they count in the stacks that the guest sees. */
const PRELUDE_LINES = 2;

export async function execute(
  code: string,
  guide: Guide,
  limits: Limits,
  signal: AbortSignal,
): Promise<Exit> {
  let source: string;
  try {
    // Node 20 cannot strip types, and later versions refuse enums.
    const options = { disableESTransforms: true, keepUnusedImports: true };
    source = transform(programOf(code), { ...options, transforms: ['typescript'] }).code;
  } catch (thrown) {
    return { error: `SyntaxError: ${messageOf(thrown).replace(/\((\d+):\d+\)$/, '(line $1)')}` };
  }
  const lines = code.split('\n').length;
  for (;;) {
    const exit = await attempt(source, lines, guide, limits, signal);
    if (exit) return exit;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Gives nothing if every worker is busy. The sandbox has no queue. */
async function attempt(
  source: string,
  lines: number,
  guide: Guide,
  { timeoutMs, memoryBytes, maxCalls }: Limits,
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
  const host = {
    start: (): string => (clock.start(), JSON.stringify(guide.start)),
    async turn(request: unknown): Promise<string> {
      clock.pause();
      const reply = await guide.turn(request).catch((thrown: unknown) => void (fault = { thrown }));
      if (reply) clock.start();
      else stop({ stopped: true });
      return JSON.stringify(reply);
    },
  };
  try {
    const result = await run({
      source,
      hostFunctions: { [HOST]: host },
      abortSignal: AbortSignal.any([signal, own.signal]),
      limits: {
        timeoutMs: UNLIMITED,
        memoryLimitBytes: memoryBytes,
        maxSourceBytes: UNLIMITED,
        maxResultBytes: memoryBytes,
        maxHostFunctionArgumentsBytes: memoryBytes,
        maxHostFunctionOutputBytes: UNLIMITED,
        maxContinuationBytes: UNLIMITED,
        maxBridgeRequests: maxCalls + 2,
        maxInFlightBridgeRequests: 1,
        // The sandbox's own console writes to the host's output, which may be an MCP connection.
        maxConsoleOutputBytes: 1,
      },
    });
    return readExit('value' in result ? result.value : undefined, lines);
  } catch (thrown) {
    if (fault) throw fault.thrown;
    if (early || signal.aborted) return early ?? { stopped: true };
    const { code } = thrown as { code?: string };
    if (code === 'RUN_CONCURRENCY_LIMIT') return undefined;
    return code === 'RUN_TIMEOUT' ? { limit: 'timeoutMs' } : failure(messageOf(thrown), '', lines);
  } finally {
    clock.end();
  }
}

function readExit(text: unknown, lines: number): Exit {
  const exit: unknown = JSON.parse(String(text));
  const { json, error, stack, call, isFlood, logs: given } = isObject(exit) ? exit : ({} as never);
  const logs = Array.isArray(given) ? given.map(String) : [];
  if (isFlood) return { limit: 'maxCalls', logs };
  if (typeof error === 'string') return { ...failure(error, stack, lines), call, logs };
  return { value: typeof json === 'string' ? JSON.parse(json) : undefined, logs };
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
