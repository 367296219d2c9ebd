// The user's file runs in a child process, as Node cannot unload a module or close what it has opened.

import { type ChildProcess, fork } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { LoadReport } from '../register/loader.js';
import type { Status } from './api.js';
import type { FromChild, ToChild } from './child.js';

/** The descriptor on which the child's loader reports. It follows the three standard ones and the IPC channel. */
const REPORT_FD = 4;

/** Answers the page from the file as it is now. Each request first checks for edits, so old code never runs. */
export class Reloader {
  readonly #file: string;
  readonly #locals: unknown;
  #current: Generation;

  constructor(file: string, locals: unknown) {
    this.#file = file;
    this.#locals = locals;
    this.#current = new Generation(file, locals, 1);
  }

  async answer(method: string, input: unknown): Promise<unknown> {
    if (method === 'reload' || this.#current.isStale) {
      const old = this.#current;
      this.#current = new Generation(this.#file, this.#locals, old.status.generation + 1, old.retire());
    }
    return method === 'status' || method === 'reload'
      ? this.#current.status
      : this.#current.ask(method, input);
  }
}

/** One loading of the file. */
class Generation {
  status: Status;
  /** When each file that it depends on was last changed. */
  readonly #stamps = new Map<string, number | undefined>();
  readonly #pending = new Map<number, (reply: { result?: unknown; error?: string }) => void>();
  readonly #loaded: Promise<void>;
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> | undefined;
  #requests = 0;
  #users = 0;
  #isRetired = false;

  /** It starts once `after` has settled, as the previous process may hold a port or a lock. */
  constructor(file: string, locals: unknown, generation: number, after?: Promise<unknown>) {
    this.status = { file, generation, phase: 'loading', warnings: [] };
    this.#loaded = Promise.resolve(after).then(() => this.#load(file, locals));
  }

  get isStale(): boolean {
    return [...this.#stamps].some(([path, stamp]) => stampOf(path) !== stamp);
  }

  async ask(method: string, input: unknown): Promise<unknown> {
    this.#users++;
    try {
      await this.#loaded;
      if (this.status.phase === 'failed') throw new Error(this.status.error);
      const id = ++this.#requests;
      const { result, error } = await new Promise<{ result?: unknown; error?: string }>((reply) => {
        this.#pending.set(id, reply);
        this.#child!.send({ id, method, input } satisfies ToChild, () => undefined);
      });
      this.#pending.delete(id);
      if (error !== undefined) throw new Error(error);
      return result;
    } finally {
      if (--this.#users === 0 && this.#isRetired) void this.retire();
    }
  }

  /** Ends the process, but not in the middle of a request: that could leave a write half done. */
  retire(): Promise<unknown> | undefined {
    this.#isRetired = true;
    if (this.#users > 0) return undefined;
    // The user's file may handle any gentler signal, and stay.
    this.#child?.kill('SIGKILL');
    return this.#exited;
  }

  #load(file: string, locals: unknown): Promise<void> | undefined {
    if (this.#isRetired && this.#users === 0) return undefined;
    const startedAt = Date.now();
    this.#stamps.set(resolve(file), stampOf(file));
    const settings = JSON.stringify({ file, locals, reportTo: REPORT_FD });
    const child = (this.#child = fork(new URL('child.js', import.meta.url), [settings], {
      stdio: ['ignore', 'inherit', 'inherit', 'ipc', 'pipe'],
    }));
    this.#exited = new Promise((exited) => child.once('exit', exited));
    createInterface(child.stdio[REPORT_FD] as Readable).on('line', (line) => {
      // A process that is killed may leave half a line.
      if (!this.#isRetired) this.#note(JSON.parse(line) as LoadReport, startedAt);
    });
    return new Promise((done) => {
      child.on('message', ({ toolwright: message }: Partial<FromChild>) => {
        // The user's file may send messages of its own, such as a process manager's "ready".
        if (!message) return;
        if (message.id !== undefined) return this.#pending.get(message.id)?.(message);
        if (message.error === undefined) this.status = { ...this.status, phase: 'ready' };
        else this.#fail(message.error);
        done();
      });
      child.once('exit', (code, signal) => {
        const error = `The process of ${file} ended with ${signal ?? `exit code ${code}`}. The terminal has its output.`;
        if (this.status.phase !== 'failed') this.#fail(error);
        for (const reply of this.#pending.values()) reply({ error });
        done();
      });
    });
  }

  #note({ files, warnings }: LoadReport, startedAt: number): void {
    for (const path of files.filter((one) => !this.#stamps.has(one))) {
      const stamp = stampOf(path);
      // A file that was saved while it loaded may have been read before the change.
      this.#stamps.set(path, stamp && stamp > startedAt + 1 && stamp <= Date.now() + 1 ? 0 : stamp);
    }
    this.status = { ...this.status, warnings: [...this.status.warnings, ...warnings] };
  }

  #fail(error: string): void {
    this.status = { ...this.status, phase: 'failed', error };
    if (!this.#isRetired) console.error(`${error}\n`);
    // The cure may be a new file, which changes its folder.
    for (const folder of new Set([...this.#stamps.keys()].map(dirname)))
      this.#stamps.set(folder, stampOf(folder));
  }
}

function stampOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}
