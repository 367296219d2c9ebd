import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Outcome } from 'toolwright';
import { afterAll, onTestFinished } from 'vitest';
import { compile } from '../../../support/compile.js';
import { sql, startPostgres } from '../../../support/postgres.js';
import { program } from '../../../support/programs.js';
import { repository, scratchFolder } from '../../../support/project.js';

export const KILLED = 'The host was killed.';

export interface HostOptions {
  /** The number or the type of the boundary at which it is sent SIGKILL. */
  killAt?: number | string;
  /** Another build of the application. */
  app?: string;
  /** A command that runs the host's own. */
  wrapper?: string[];
  /** With a model that plays these, it is an agent. */
  turns?: object[];
  options?: object;
  signingKey?: string;
}

/** Processes that share one database, and one log of what they really did. */
export function deployment(app: string, location: string) {
  const log = join(scratchFolder(), 'log');
  writeFileSync(log, '');

  function entries(type?: string) {
    const lines = readFileSync(log, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line)).filter((entry) => entry.type === (type ?? entry.type));
  }

  function start({ wrapper = [], ...settings }: HostOptions = {}) {
    const script = join(import.meta.dirname, 'host-process.ts');
    const [command, ...args] = [
      ...wrapper,
      program('node'),
      script,
      JSON.stringify({ app, location, log, ...settings }),
    ];
    const child = spawn(command, args, { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
    const exited = once(child, 'exit');
    const replies: ((reply) => void)[] = [];
    child.on('message', (reply: { ticket: number }) => replies[reply.ticket](reply));
    void exited.then(([code, signal]) => {
      for (const reply of replies)
        reply({ error: signal === 'SIGKILL' ? KILLED : `The host exited with ${code}.` });
    });

    async function kill() {
      child.kill('SIGKILL');
      await exited;
    }
    onTestFinished(kill);

    /** Calls a method of its toolbox, or else of its store. */
    function ask<Value = Outcome>(method: string, ...args: unknown[]) {
      return new Promise<Value>((resolve, reject) => {
        const ticket =
          replies.push(({ value, error }) => (error ? reject(new Error(error)) : resolve(value))) - 1;
        child.send({ ticket, method, args });
      });
    }
    return {
      ask,
      kill,
      pid: child.pid!,
      waiting: () => ask<Pick<Outcome, 'id' | 'interrupts'>[]>('waiting'),
    };
  }

  return { location, start, entries };
}

export type Host = ReturnType<ReturnType<typeof deployment>['start']>;

function sqlite(path: string, statements: string) {
  const script = `new (require('node:sqlite').DatabaseSync)(process.argv[1]).exec(fs.readFileSync(0, 'utf8'))`;
  execFileSync(program('node'), ['-e', script, path], { input: statements });
}

/** Starts Postgres for the calling test file, and gives a way to make and to read each kind of database. */
export async function databases() {
  const postgres = await startPostgres();
  afterAll(() => postgres.stop());
  const kinds = [
    {
      name: 'SQLite',
      create: async () => join(scratchFolder(), 'runs.db'),
      execute: async (path: string, statements: string) => sqlite(path, statements),
      /** The file and its write-ahead log. */
      contents: (path: string) => [path, `${path}-wal`].map((file) => readFileSync(file, 'latin1')).join(''),
    },
    {
      name: 'Postgres',
      create: postgres.createDatabase,
      execute: sql,
      contents: (url: string) => postgres.dump(url),
    },
  ];
  return { postgres, kinds };
}

export const PAYMENTS_KEY = 'payments-key-4242';

/** The support desk, on a backend that has every order and reports its effects. */
export async function buildDesk(edit = (source: string) => source) {
  const folder = join(repository, 'examples/support-desk/src');
  const sources = readdirSync(folder).map((name) => [name, edit(readFileSync(join(folder, name), 'utf8'))]);
  const main = `
    import { Backend, deskTools } from './desk.js';
    export const privateData = { paymentsKey: '${PAYMENTS_KEY}' };
    export function createTools(effect: (details: object) => void) {
      const backend = new Backend();
      const pay = backend.pay.bind(backend);
      backend.order = (id) => ({ ...backend.orders[0], id });
      backend.pay = (...args) => {
        const output = pay(...args);
        effect({ tool: 'BILLING_refund', output });
        return output;
      };
      backend.tickets.push = (output) => (effect({ tool: 'TICKETS_open', output }), 0);
      return deskTools(backend);
    }`;
  return (await compile({ ...Object.fromEntries(sources), 'main.ts': main })).outfile;
}

/** Two writing calls, a question, an approval and a private value. */
export const deskJob = (id: string) => [
  { tool: 'BILLING_refund', args: {} },
  { tool: 'BILLING_quote', args: { reason: 'late' } },
  { tool: 'ORDERS_lookup', args: { id } },
  { tool: 'TICKETS_open', args: { subject: 'Late delivery' } },
];

/** Runs the job up to its approval, and gives the arguments of the `resume` that approves it. */
export async function pauseAtApproval(host: Host, orderId = '7') {
  const { id, interrupts } = await host.ask('run', deskJob(orderId));
  const [approval] = (await host.ask('resume', id, { [interrupts[0].id]: 'credit' })).interrupts;
  return [id, { [approval.id]: true }] as const;
}
