// What a run does for an edge: it adds a producer's call, takes a reading again, records a boundary, asks an agent
// or a person, and gathers what they gave.

import { emit } from '../call/events.js';
import type { Ending, Job, Question } from '../call/job.js';
import type { Answers } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Call, Source } from './journal.js';
import type { Questions } from './questions.js';
import type { EdgeRun, PlannedCall, Run } from './run.js';
import type { Action } from './scheduler.js';
import { PAUSED } from './terms.js';

export function take(run: EdgeRun, action: Exclude<Action, { type: 'bind' }>): void {
  if (action.type === 'recall') {
    run.recalls++;
    return run.follow(run.memory.recall(action), () => {
      run.recalls--;
      run.scheduler.recalled(action);
    });
  }
  const { call } = action;
  const sponsor = run.sponsors.get(call);
  if (action.type === 'add') {
    const { tool, admission } = action;
    if (admission) planFor(run, call, tool, { admission });
    else run.plan({ tool, added: true }, call.turn.index, sponsor!);
    return;
  }
  for (const boundary of action.boundaries ?? []) {
    run.scheduler.append(boundary);
    emit(sponsor?.terms.listeners ?? [], () => ({
      type: 'enrichment',
      phase: 'reevaluate_accrued',
      source: sponsor!.reevaluates ? 'llm' : 'dependency',
      triggerTool: boundary.trigger,
      targetTool: boundary.target,
    }));
  }
  if (action.ending) run.end(call, action.ending);
}

/** Makes an earlier call once more for `consumer`, with these inputs. Resolves when that has ended. */
export function readAgain(
  run: EdgeRun,
  consumer: Call,
  { planned }: Call,
  args: Sealed,
  sources: readonly Source[],
): Promise<Call> {
  if (consumer.ending) return Promise.resolve(consumer);
  const call = planFor(run, consumer, planned.tool, {
    admission: { args, inputs: planned.inputs },
    again: true,
  });
  if (call.ending) return Promise.resolve(call);
  run.bind(call, sources);
  return new Promise((resolve) => run.rereads.set(call, resolve));
}

function planFor(run: EdgeRun, consumer: Call, tool: string, request: Partial<PlannedCall>): Call {
  const own = {
    tool,
    added: true,
    for: consumer.planned.for ?? consumer.index,
    handle: run.memory.handleFor(tool),
  } as const;
  return run.plan({ ...own, ...request }, consumer.turn.index, run.sponsors.get(consumer)!);
}

/** Fills the parameters that agents supply, one after another. Gives nothing once all are filled. */
export async function consultAgents(
  { scheduler }: Run,
  call: Call,
  ask: (arg: string) => Promise<Ending | typeof PAUSED>,
): Promise<Ending | typeof PAUSED | undefined> {
  for (const edge of scheduler.graph.entry(call.tool.name)!.dependencies) {
    if (edge.kind !== 'agent' || call.supplied?.has(edge.arg)) continue;
    const ending = await ask(edge.arg);
    if (ending === PAUSED || ending.error) return ending;
    if (ending.isPlan) return { status: 'skipped' };
    const { output: value, untrusted } = ending;
    scheduler.append({ type: 'supplied', call: call.index, arg: edge.arg, value, untrusted });
  }
  return undefined;
}

/** The questions whose answers fill the call's parameters, as long as any of them is open. */
export function openInputs(
  { id, executor }: Run,
  { index, tool }: Call,
  asking: Questions,
): Question[] | undefined {
  const questions = executor
    .questionsOf(tool.name)
    .map((one) => ({ ...one, id: `${id}.${index}.${one.arg}` }));
  return questions.some((one) => !asking.isAnswered(one.id)) ? questions : undefined;
}

/**
 * As on a form, the optional questions that a resume leaves out count as left blank, once the call has no other `open`.
 * Answers that are all for other calls leave nothing blank.
 */
export function leftBlank(open: Question[], addressed: readonly Question[], answers: Answers): Question[] {
  const isForOthers = !addressed[0] && Object.keys(answers).length > 0;
  return !isForOthers && open.every((one) => one.optional && !addressed.includes(one)) ? open : [];
}

/** What tools, agents and people have given the call so far. */
export function injectedInto(
  { sources = [], supplied, questions }: Call,
  asking: Questions,
): Job['injected'] {
  const injected = sources.map(([arg, { ending }]) => [arg, ending!.output ?? null] as const);
  for (const [arg, value] of supplied ?? []) injected.push([arg, value ?? null]);
  for (const { id, arg } of questions?.values() ?? []) {
    const value = asking.answerTo(id);
    if (arg !== undefined && value) injected.push([arg, value]);
  }
  return injected;
}

/** The untrusted tools whose text may be in what tools and agents gave a call. */
export function labelsOfInput({ sources = [], suppliedLabels = [] }: Call): string[] {
  return [...suppliedLabels, ...sources.flatMap(([, { ending }]) => ending!.untrusted ?? [])];
}

/**
 * For the first call that waits for each producer, the results that this producer has given so far. Any of them may
 * come to fill a parameter. Later calls are left out, as thousands may wait for the same results.
 */
export function awaitedResults({ journal, scheduler }: Run): Map<Call, Sealed[]> {
  const producers = new Set<string>();
  const awaited = new Map<Call, Sealed[]>();
  for (const call of journal.open)
    for (const edge of call.sources ? [] : scheduler.graph.node(call.tool.name).needs) {
      if (edge.kind !== 'tool' || producers.has(edge.tool)) continue;
      producers.add(edge.tool);
      const results = journal.tool(edge.tool).calls.flatMap(({ ending }) => ending?.output ?? []);
      awaited.set(call, results.concat(awaited.get(call) ?? []));
    }
  return awaited;
}
