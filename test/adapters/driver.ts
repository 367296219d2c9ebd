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

/** Gives each call the id that a model would: unique, as real ones are. */
export function withIds(steps: Call[][]) {
  return steps.map((step) => step.map((call) => ({ ...call, id: `call_${crypto.randomUUID()}` })));
}
