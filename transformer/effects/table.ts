// What the calls of well-known modules do. A module that is not listed is unknown.

import type { Effect } from '../../runtime/manifest.js';

/** `may_write` is an `unknown` call for which the tool must declare its permissions. */
export type Outcome = Effect | 'may_write' | 'log';

/** An outcome, or the way to tell it from the call's arguments. An `unknown` call is judged by its name and type. */
export type Rule =
  | Outcome
  /** An HTTP request to a URL, whose options may give a `method`. */
  | 'fetch'
  /** The same, where the options may also be the only argument. */
  | 'request'
  /** The first argument is SQL. */
  | 'sql'
  /** A prepared statement, whose SQL was given to the call that made it. */
  | 'statement'
  /** Opens a file, with its flags in the second argument. */
  | 'open'
  /** Writes to a stream, which may be a file, the terminal or a socket. */
  | 'stream'
  /** Sends one stream into others. */
  | 'pipe';

/** For each rule, the names of the functions and methods that it covers. Every other name is harmless. */
type Rules = Readonly<Partial<Record<Rule, string>>>;

const withSync = (names: string): string => `${names} ${names.replace(/\w+/g, '$&Sync')}`;

const FILE_WRITES = withSync(
  'appendFile chmod chown copyFile cp fchmod fchown ftruncate futimes lchmod lchown link lutimes mkdir mkdtemp ' +
    'rename rm rmdir symlink truncate unlink utimes write writeFile writev',
);
const FS_EXTRA_WRITES = withSync(
  'copy createFile createLink createSymlink emptyDir emptydir ensureDir ensureFile ensureLink ensureSymlink ' +
    'mkdirp mkdirs move outputFile outputJson outputJSON remove writeJson writeJSON',
);
const HTTP_VERBS: Rules = {
  http_read: 'get head options',
  http_write: 'post put patch delete del postForm putForm patchForm',
};
const LOG_LEVELS = 'log info warn error debug trace fatal verbose silly dir table';

export const LOG_METHODS: ReadonlySet<string> = new Set(LOG_LEVELS.split(' '));

/** Modules that only compute, wait, trace, or run the functions that they are given. Node's own come first. */
const HELPERS =
  'assert async_hooks buffer crypto diagnostics_channel dns os path perf_hooks punycode querystring readline ' +
  'string_decoder timers tty url util zlib ' +
  'zod date-fns dayjs luxon lodash lodash-es uuid nanoid p-limit p-map p-queue p-retry p-timeout async-mutex ' +
  '@opentelemetry/api @sentry/core @sentry/node';

/** By module, less any `node:` and subpath. `default` is a call of the module itself, or of what a call gave. */
const TABLE: Readonly<Record<string, Rules>> = {
  // The language's own globals, and then those of the web platform and of Node.
  language: { unknown: 'default', may_write: 'eval Function' },
  platform: {
    fetch: 'fetch',
    http_write: 'sendBeacon',
    log: LOG_LEVELS,
    stream: 'write',
    unknown: 'default EventSource dispatchEvent',
    may_write: 'WebSocket Worker send postMessage put setItem removeItem submit kill writeText removeEntry',
  },
  'fs graceful-fs': { file_write: `${FILE_WRITES} createWriteStream`, open: 'open openSync' },
  'fs-extra': { file_write: `${FILE_WRITES} ${FS_EXTRA_WRITES} createWriteStream`, open: 'open openSync' },
  child_process: { process: `${withSync('exec execFile spawn')} fork`, may_write: 'kill send' },
  'execa zx cross-spawn': {
    process: `default $ sync spawn execaNode ${withSync('execa execaCommand')}`,
    fetch: 'fetch',
  },
  Deno: {
    file_write: withSync(
      'writeFile writeTextFile remove mkdir rename copyFile truncate create symlink link chmod',
    ),
    process: 'Command',
    unknown: 'openKv',
    may_write: 'open openSync connect kill set delete enqueue commit',
  },
  'Bun bun': {
    file_write: 'write delete unlink writer',
    process: 'spawn spawnSync $',
    sql: 'sql',
    may_write: 'connect set del send incr decr expire hmset sadd srem publish',
  },

  'http https': { request: 'request get' },
  'undici node-fetch cross-fetch ofetch': {
    fetch: 'default fetch request stream ofetch $fetch raw native',
    may_write: 'dispatch pipeline upgrade',
  },
  axios: { ...HTTP_VERBS, request: 'default axios request' },
  'got ky': { ...HTTP_VERBS, request: 'default got ky stream paginate all each' },
  rxjs: {
    http_read: 'get getJSON',
    http_write: 'post put patch delete',
    request: 'ajax',
    fetch: 'fromFetch',
    may_write: 'webSocket',
    unknown: 'next complete',
  },
  superagent: { ...HTTP_VERBS, may_write: 'default' },

  pg: { sql: 'query' },
  mysql2: { sql: 'query execute' },
  'sqlite better-sqlite3': {
    sql: 'exec',
    statement: 'run get all iterate',
    database_write: 'applyChangeset',
    file_write: 'backup',
  },
  'drizzle-orm': {
    database_write: 'insert update delete migrate refreshMaterializedView',
    sql: 'execute run all get',
  },
  '@prisma/client': {
    database_write:
      'create createMany createManyAndReturn update updateMany updateManyAndReturn upsert delete deleteMany ' +
      '$executeRaw $executeRawUnsafe',
    sql: '$queryRaw $queryRawUnsafe',
    may_write: '$runCommandRaw $queryRawTyped',
  },

  'console pino winston @logtape/logtape': { log: LOG_LEVELS },
  process: { stream: 'write', may_write: 'kill send emit' },
  stream: { stream: 'write end', pipe: 'pipe pipeline' },
  // Any code may have added a listener.
  events: { unknown: 'emit' },
  net: { stream: 'write end', may_write: 'connect createConnection listen' },
  'worker_threads cluster': { may_write: 'Worker fork postMessage send kill' },
  v8: { file_write: 'writeHeapSnapshot' },
  'toolwright toolwright-runtime': { unknown: 'call run resume invoke stream' },
  [HELPERS]: {},
};

const RULES = new Map(
  Object.entries(TABLE).flatMap(([modules, rules]) => {
    const byName = new Map(
      Object.entries(rules).flatMap(([rule, names]) =>
        names!.split(' ').map((name) => [name, rule as Rule] as const),
      ),
    );
    return modules.split(' ').map((module) => [module, byName]);
  }),
);

export function isKnownModule(module: string): boolean {
  return RULES.has(module);
}

/** Whether the module hands on values of any origin, as `pRetry(connect)` and a tool's context do. */
export function handsOn(module: string): boolean {
  return /^(?:language|rxjs|toolwright(?:-runtime)?)$/.test(module) || RULES.get(module)?.size === 0;
}

/** Gives nothing for a harmless call. */
export function ruleFor(module: string, name: string): Rule | undefined {
  return isKnownModule(module) ? RULES.get(module)!.get(name) : 'unknown';
}

/** Globals that a project may use without having their types. */
export const PLATFORM_GLOBALS: ReadonlySet<string> = new Set(
  (
    'fetch console process Buffer crypto performance navigator URL URLSearchParams Headers Request Response FormData ' +
    'Blob File AbortController AbortSignal TextEncoder TextDecoder WebSocket localStorage structuredClone atob btoa ' +
    'setTimeout setInterval setImmediate clearTimeout clearInterval queueMicrotask require globalThis'
  ).split(' '),
);

/** The functions of the language and the platform that call a function which they are given. */
export const CALLS_BACK: ReadonlySet<string> = new Set(
  (
    'map flatMap forEach filter find findIndex findLast findLastIndex some every reduce reduceRight sort toSorted ' +
    'from fromAsync groupBy replace replaceAll then catch finally try Promise apply setTimeout setInterval ' +
    'setImmediate queueMicrotask nextTick addEventListener on once'
  ).split(' '),
);

/** Methods of a function that stand for the function. */
export const FORWARDS: ReadonlySet<string> = new Set(['call', 'apply', 'bind']);
