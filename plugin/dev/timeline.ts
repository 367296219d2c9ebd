// Puts a run's calls, as `box.history` gives them, in the order in which they happened, among an agent's messages.

import type { Usage } from '../../runtime/agent-events.js';
import type { Message } from '../../runtime/agent/model/protocol.js';
import { messageOf } from '../../runtime/errors.js';
import { ensure } from '../../runtime/maps.js';
import { historyOf, type PastCall, type PastWork, type RunHistory } from '../../runtime/run/history.js';
import { coreOf } from '../../runtime/run/index.js';
import type { JournalRecord } from '../../runtime/run/records.js';
import type { Vault } from '../../runtime/secrets/vault.js';
import type { StoredRun } from '../../runtime/stores/store.js';
import type { Toolbox } from '../../runtime/toolbox.js';
import type { CallEntry, Entry, RunState, Timeline } from './api.js';

const MAX_TITLE = 200;

interface Context {
  readonly box: Toolbox;
  readonly vault: Vault;
  /** By run and call id. */
  readonly stacks: ReadonlyMap<string, string>;
}

export async function timelineOf(box: Toolbox, run: StoredRun, stacks: Context['stacks']): Promise<Timeline> {
  const { id, threadId, status } = run;
  const records = await box.store.readRun(id);
  const { vault } = coreOf(box).executor();
  vault.keyring.refresh();
  const head = { id, threadId, updatedAt: run.updatedAt.toISOString(), interrupts: [] };
  let work: RunHistory;
  try {
    work = historyOf(run, records, coreOf(box));
  } catch (error) {
    // One run that a newer release wrote must not hide the others.
    const title = messageOf(error);
    return { ...head, state: 'failed', dryRun: false, title, calls: 0, entries: [], remarks: [] };
  }
  const entries = entriesOf(id, records, work, { box, vault, stacks });
  const calls = callsIn(entries);
  const stop = noteIn(records, 'stop') as string | undefined;
  const usage = noteIn(records, 'usage') as Usage | undefined;
  const request = entries.find((entry) => entry.kind === 'message')?.text;
  const isAgent = !!noteIn(records, 'request');
  // An agent may finish although some calls failed on the way.
  const hasFailed = isAgent
    ? !['answer', 'final_tool', 'stopped'].includes(stop!)
    : calls.some(({ error }) => error);
  return {
    ...head,
    state: stateOf(run, calls, hasFailed),
    interrupts: work.interrupts,
    dryRun: work.dryRun,
    title: (request ?? [...new Set(calls.map(({ tool }) => tool))].join(', ')).slice(0, MAX_TITLE),
    calls: calls.length,
    entries,
    remarks: [
      isAgent && hasFailed && status === 'ended' && `The agent stopped: ${stop ?? 'model_error'}`,
      usage?.totalTokens && `${usage.inputTokens} tokens in, ${usage.outputTokens} out`,
    ].filter((remark) => typeof remark === 'string'),
  };
}

function stateOf(
  { status, interrupts }: StoredRun,
  calls: readonly CallEntry[],
  hasFailed: boolean,
): RunState {
  if (status === 'ended') return hasFailed ? 'failed' : 'completed';
  if (status === 'running') return status;
  if (calls.some(({ isInDoubt }) => isInDoubt)) return 'in doubt';
  return interrupts[0] ? 'waiting' : 'stalled';
}

function entriesOf(
  runId: string,
  records: readonly JournalRecord[],
  work: PastWork,
  context: Context,
): Entry[] {
  const placed: [at: number, entry: Entry][] = [];
  const planned = records.filter((record) => record.type === 'planned');
  const startedAt = new Map<number, number>();
  const questions = questionsOf(records, context.vault);
  const inner = new Map<string, { at: number; records: JournalRecord[] }>();
  records.forEach((record, at) => {
    if ((record.type === 'started' || record.type === 'ended') && !startedAt.has(record.call))
      startedAt.set(record.call, at);
    if (record.type !== 'noted') return;
    const name = /^run:(.*):\d+$/s.exec(record.key)?.[1];
    if (name !== undefined) {
      if (!inner.has(name)) inner.set(name, { at, records: [] });
      inner.get(name)!.records.push(...(record.value as unknown as JournalRecord[]));
    } else if (record.key.startsWith('message:')) {
      const { role, content } = record.value as unknown as Message;
      const text = context.vault.redactText(textOf(content));
      if (text && (role === 'user' || role === 'assistant'))
        placed.push([at, { kind: 'message', role, text }]);
    }
  });
  work.calls.forEach(({ sources, ...call }, index) => {
    const entry: CallEntry = {
      ...call,
      kind: 'call',
      key: `${runId} ${index}`,
      isAdded: !!planned[index]!.added,
      inputs: inputsOf(runId, work, call.tool, sources, context.box),
      questions: questions.get(index) ?? [],
      stack: call.error?.code === 'tool_failed' ? context.stacks.get(`${runId} ${call.id}`) : undefined,
    };
    placed.push([startedAt.get(index) ?? records.length + index, entry]);
  });
  for (const [name, own] of inner) {
    const entries = entriesOf(`${runId}/${name}`, own.records, work.inner[name]!, context);
    placed.push([own.at, { kind: 'inner', name, entries }]);
  }
  return placed.sort(([one], [other]) => one - other).map(([, entry]) => entry);
}

/** By the position of the call that asked them. */
function questionsOf(records: readonly JournalRecord[], vault: Vault): Map<number, CallEntry['questions']> {
  const answers = new Map(
    records.flatMap((record) => (record.type === 'answered' ? [[record.id, record]] : [])),
  );
  const questions = new Map<number, CallEntry['questions'][number][]>();
  for (const record of records) {
    if (record.type !== 'asked') continue;
    const { id, arg, prompt } = record.question;
    const answer = answers.get(id);
    const verdict =
      answer && (answer.value?.json !== true ? 'Denied' : answer.args ? 'Edited and approved' : 'Approved');
    ensure(questions, record.call, () => []).push({
      arg,
      prompt: vault.redactText(prompt),
      by: answer?.by,
      verdict,
    });
  }
  return questions;
}

function inputsOf(
  runId: string,
  work: PastWork,
  tool: string,
  sources: PastCall['sources'],
  box: Toolbox,
): CallEntry['inputs'] {
  const produced = Object.entries(sources).map(([arg, at]) => {
    const producer = work.calls[at];
    return producer ? { arg, from: producer.tool, key: `${runId} ${at}` } : { arg, from: 'an earlier run' };
  });
  // A journal has no record of private values, so these come from the tool as it is declared now.
  const declared = (coreOf(box).graph.entry(tool)?.dependencies ?? []).flatMap((edge) => {
    if (edge.kind === 'privateData') return [{ arg: edge.arg, from: `the private value ${edge.key}` }];
    return edge.kind === 'agent' ? [{ arg: edge.arg, from: `the agent ${edge.agent}` }] : [];
  });
  return [...produced, ...declared];
}

function callsIn(entries: readonly Entry[]): CallEntry[] {
  return entries.flatMap((entry) => {
    if (entry.kind === 'inner') return callsIn(entry.entries);
    return entry.kind === 'call' ? [entry] : [];
  });
}

function noteIn(records: readonly JournalRecord[], key: string): unknown {
  const note = records.findLast((record) => record.type === 'noted' && record.key === key);
  return note?.type === 'noted' ? note.value : undefined;
}

function textOf(content: Message['content']): string {
  if (typeof content === 'string') return content;
  return content
    .flatMap((part) =>
      part.type === 'text' ? part.text : part.type === 'media' ? `[${part.mediaType}]` : [],
    )
    .join('\n');
}
