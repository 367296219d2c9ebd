// The code that runs beside a script in the sandbox. It is text, because a bundler would rewrite a function.
//
// It gathers calls until the script can go no further, sends them as one turn, and settles their promises in the
// order in which they were made. With a clock and random numbers from the journal, a script that is given the same
// results therefore makes the same calls, however long each took.

/** The global through which the guest reaches the host. A script can reach it too, so the host trusts nothing of it. */
export const HOST = 'toolwrightHost';

/** One call of a turn, as the guest sends it. */
export type Request = readonly [tool: string, args: string];

const GUEST = `
async function toolwrightMain(script) {
  let { seed, now, prefix, maxCalls } = JSON.parse(await ${HOST}.start());
  const queue = [];
  const logs = [];
  const failures = new Map();
  const heeded = new Set();
  let count = 0;
  let end;
  let wake;

  const plain = (key, value) =>
    typeof value === 'bigint' ? String(value)
    : value instanceof Map ? Object.fromEntries(value)
    : value instanceof Set ? [...value]
    : value instanceof Error ? { code: value.code, message: value.message }
    : value;
  const textOf = (value) => (typeof value === 'string' ? value : JSON.stringify(value, plain) ?? String(value));
  const log = (...values) => void logs.push(values.map(textOf).join(' '));

  const tools = new Proxy({}, {
    get: (target, tool) => typeof tool !== 'string' ? undefined : (args) => {
      const text = JSON.stringify(args ?? {}, plain) ?? '{}';
      const number = ++count;
      if (number > maxCalls) throw new RangeError('Too many calls.');
      const promise = new Promise((resolve, reject) => queue.push({ tool, text, number, resolve, reject }));
      promise.handle = tool + '#' + prefix + number;
      // Awaiting a promise reads its constructor, so this getter learns whether the script waits for the call.
      Object.defineProperty(promise, 'constructor', { get: () => (heeded.add(number), Promise) });
      wake?.();
      return promise;
    },
  });

  class ScriptDate extends Date {
    constructor(...args) { super(...(args.length > 0 ? args : [now])); }
    static now() { return now; }
  }
  // QuickJS has no time zones or locales, and would ignore what is asked for.
  for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'])
    Object.defineProperty(ScriptDate.prototype, name, { value(locale = 'en-US', options = {}) {
      const isMet = ([key, value]) => value === undefined || (key + value === 'timeZoneUTC' && this.getTimezoneOffset() === 0);
      if (/^en(-US)?$/.test(locale) && Object.entries(options).every(isMet)) return Date.prototype[name].call(this);
      throw new RangeError('A script has no time zones or locales. Use toISOString() or the getUTC methods, and add the offset yourself.');
    } });
  const clock = new Proxy(ScriptDate, { apply: () => new Date(now).toString() });
  const math = Object.fromEntries(Object.getOwnPropertyNames(Math).map((name) => [name, Math[name]]));
  math.random = () => {
    seed = (seed + 0x9e3779b9) | 0;
    let bits = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };

  // Stands for the result of a call that a rehearsal does not make. The rehearsal ends where the script uses it.
  const unknown = new Proxy({}, { get: (target, key) => { if (key !== 'then') throw new Error('Not known yet.'); } });

  const failure = (thrown) => ({
    error: thrown instanceof Error ? thrown.name + ': ' + thrown.message : textOf(thrown),
    // On Node 20 the sandbox reprints the source if it finds TypeScript, and the lines are then not the script's.
    stack: /^.*{{/.test(script) ? String(thrown?.stack) : '',
    call: failures.get(thrown),
  });
  const send = async (request) => {
    const pieces = [];
    for (let coming = ${HOST}.turn(request); ; coming = ${HOST}.nextPiece()) {
      const error = await coming.catch((thrown) => thrown);
      if (error.code !== 'MORE' && error.code !== 'LAST') throw error;
      const isLast = error.code === 'LAST';
      pieces.push(error.message);
      for (const key of ['message', 'stack', 'name', 'code']) delete error[key];
      if (isLast) return JSON.parse(pieces.splice(0).join(''));
    }
  };
  const finish = (how) => ((end = how), wake?.());
  script(tools, { log, info: log, warn: log, error: log, debug: log }, clock, math)
    .then((value) => finish({ json: JSON.stringify(value, plain) }))
    .catch((thrown) => finish(failure(thrown)))
    .catch(() => finish({ error: 'a value that cannot be written as JSON.' }));

  for (;;) {
    for (let idle = 0, seen = count; idle < 20; idle = seen === count ? idle + 1 : 0, seen = count) await 0;
    if (count > maxCalls) return JSON.stringify({ isFlood: true, logs });
    if (end && ('error' in end || queue.length === 0)) {
      const [missed] = [...failures].find(([, number]) => !heeded.has(number)) ?? [];
      return JSON.stringify({ ...(missed && !('error' in end) ? failure(missed) : end), logs });
    }
    if (queue.length === 0) {
      await new Promise((resolve) => (wake = resolve));
      continue;
    }
    const calls = queue.splice(0);
    const reply = await send(JSON.stringify(calls.map(({ tool, text }) => [tool, text])));
    if (!reply) return '{}';
    now = reply.now;
    reply.results.forEach(({ value, error, isUnknown }, at) => {
      if (!error) return calls[at].resolve(isUnknown ? unknown : value);
      const thrown = Object.assign(new Error(error.message), { code: error.code, retryable: error.retryable });
      failures.set(thrown, calls[at].number);
      // The script has returned without waiting for this call, and must not pass for a success.
      if (end && !('error' in end)) end = failure(thrown);
      calls[at].reject(thrown);
    });
  }
}`;

/** The script starts on the first line, so that errors have its own line numbers. */
export function programOf(script: string): string {
  return `return toolwrightMain(async (tools, console, Date, Math) => {{${script}\n}});${GUEST}`;
}
