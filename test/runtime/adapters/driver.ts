import { AsyncLocalStorage } from 'node:async_hooks';
import type { Toolbox } from 'toolwright';

export interface Call {
  tool: string;
  args: Record<string, unknown>;
}

/** Whoever the framework turns to with a question or an approval. */
export interface Person {
  answer(question: { prompt: string; choices?: readonly unknown[] }): unknown;
  /** Over MCP the arguments are only in the form's text, and are not given here. */
  approve(args?: object): boolean;
}

export interface Job {
  box: Toolbox;
  /** What the model asks for, step by step. The calls of one step are started together, in this order. */
  steps: Call[][];
  person: Person;
  dryRun?: boolean;
  /** The conversation, or over MCP the caller. */
  threadId?: string;
  /** The user's message, which is all the history that the model has. */
  prompt?: string;
  /** The app offers each tool under its name with this in front. */
  prefix?: string;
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
export function withIds(steps: Call[][], prefix = '') {
  return steps.map((step, turn) =>
    step.map(({ tool, args }, at) => ({ tool: prefix + tool, args, id: `call_${turn}_${at}_` })),
  );
}

/** As a model does, it passes the handles that it has seen. In its script, `tool#2` stands for the second of that tool. */
export function withHandles(args: unknown, seen: unknown) {
  const text = JSON.stringify(seen);
  return JSON.parse(
    JSON.stringify(args).replace(/"(\w+)#(\d+)"/g, (whole, tool, number) => {
      const handles = [...new Set(text.match(new RegExp(`${tool}#[\\w-]{16}(\\.\\w+)?`, 'g')))];
      return handles[number - 1] ? `"${handles[number - 1]}"` : whole;
    }),
  );
}

/** The person of the job under way, for a set of tools that all jobs share. */
export const people = new AsyncLocalStorage<Person>();

/** Makes one set of tools for each toolbox, as a program does at module level. */
export function sharedSets<Tools>(toTools: (box: Toolbox, options: object) => Tools) {
  const sets = new WeakMap<Toolbox, Map<string | undefined, Tools>>();
  return ({ box, dryRun, threadId, options }: Job, own = {}) => {
    const byThread = sets.get(box) ?? sets.set(box, new Map()).get(box)!;
    if (!byThread.has(threadId))
      byThread.set(threadId, toTools(box, { dryRun, threadId, ...own, ...options }));
    return byThread.get(threadId)!;
  };
}

export const onInterrupt = (_prompt, question) => people.getStore()!.answer(question);
