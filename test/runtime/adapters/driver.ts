import { AsyncLocalStorage } from 'node:async_hooks';
import type { Toolbox } from 'toolwright';

export interface Call {
  tool: string;
  args: Record<string, unknown>;
}

/** Whoever the framework turns to with a question or an approval. */
export interface Person {
  answer(question: { prompt: string; choices?: readonly unknown[] }): unknown;
  approve(): boolean;
}

export interface Job {
  box: Toolbox;
  /** What the model asks for, step by step. The calls of one step are started together, in this order. */
  steps: Call[][];
  person: Person;
  dryRun?: boolean;
  /** Sent as the framework's own context of the request. */
  context?: object;
  /** More options of the set of tools. */
  options?: object;
}

export interface Transcript {
  /** The tools as the model or client saw them. */
  tools: { name: string; description: string; inputSchema }[];
  /** The text that came back for each call, in the order of `steps`. */
  results: string[];
  /** Everything that the model or client received, as text. */
  received: string;
}

/** Runs a job through one framework's own loop. */
export type Driver = (job: Job) => Promise<Transcript>;

/** Numbers the calls as some servers do, so that every conversation has the same ids. */
export function withIds(steps: Call[][]) {
  return steps.map((step, turn) => step.map((call, at) => ({ ...call, id: `call_${turn}_${at}_` })));
}

/** The person of the job under way, for a set of tools that all jobs share. */
export const people = new AsyncLocalStorage<Person>();

/** Makes one set of tools for each toolbox, as a program does at module level. */
export function sharedSets<Tools>(toTools: (box: Toolbox, options: object) => Tools) {
  const sets = new WeakMap<Toolbox, Tools>();
  return ({ box, dryRun, options }: Job, own = {}) => {
    if (!sets.has(box)) sets.set(box, toTools(box, { dryRun, ...own, ...options }));
    return sets.get(box)!;
  };
}

export const onInterrupt = (_prompt, question) => people.getStore()!.answer(question);
