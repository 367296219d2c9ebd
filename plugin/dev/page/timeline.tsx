// A run as a list of what happened. Try, the chat and Runs all show this, read from the store.

import { type ReactNode, useRef, useState } from 'react';
import type { Badge, CallEntry, Entry, Timeline } from '../api.js';
import { type Decide, Doubt, Plan, Question } from './answers.js';
import { linkTo, request, useAction, useQuery } from './client.js';
import { Block, Fact, Problem, RunTags, Tag, Time, Value } from './parts.js';

const RUNS_PER_PAGE = 20;

export function Run({ id }: { id: string }): ReactNode {
  const { data, error } = useQuery('run', { id });
  if (data === null) return <p className="empty">The store does not have this run.</p>;
  return data ? <RunCard run={data} /> : <Problem text={error?.message} />;
}

export function Thread(props: { threadId: string; whenEmpty: string; isBusy?: boolean }): ReactNode {
  const { threadId, whenEmpty, isBusy } = props;
  const [limit, setLimit] = useState(RUNS_PER_PAGE);
  const { data, error } = useQuery('thread', { threadId, limit }, isBusy ? 200 : 1000, {
    keepPreviousData: true,
  });
  return (
    <>
      <Problem text={error?.message} />
      {data?.hasMore && <button onClick={() => setLimit(limit + RUNS_PER_PAGE)}>Show earlier runs</button>}
      {data?.items.length === 0 && <p className="empty">{whenEmpty}</p>}
      {data?.items.map((run) => (
        <RunCard key={run.id} run={run} isInThread />
      ))}
    </>
  );
}

function RunCard({ run, isInThread }: { run: Timeline; isInThread?: boolean }): ReactNode {
  const { id, threadId, state, entries, interrupts, remarks, speaking } = run;
  const { isBusy, error, start } = useAction();
  const end = useRef<HTMLDivElement>(null);
  const act = (work: () => Promise<void>): void => {
    // The control that was used is about to go. From here, Tab leads to the next question.
    end.current?.focus({ preventScroll: true });
    start(work);
  };
  const decide: Decide = (callId, decision) => act(() => request('settle', { id, callId, decision }));
  const answer = (answers: Record<string, unknown>): void => act(() => request('answer', { id, answers }));
  return (
    <article className="card run" aria-busy={isBusy}>
      <header>
        <RunTags run={run} />
        <span className="quiet">
          <Time at={run.updatedAt} />
          {remarks.map((remark) => ` · ${remark}`)}
        </span>
        <span className="end links">
          {threadId && !isInThread && (
            <a href={linkTo('runs', { thread: threadId, search: threadId })}>Thread {threadId}</a>
          )}
          <a href={linkTo('runs', { id })}>Run {id}</a>
        </span>
      </header>
      <Entries
        entries={speaking ? [...entries, { kind: 'message', role: 'assistant', text: speaking }] : entries}
        decide={decide}
      />
      <div className="stack" ref={end} tabIndex={-1}>
        {state !== 'running' &&
          interrupts.map((interrupt) => (
            <Question
              key={interrupt.id}
              interrupt={interrupt}
              onAnswer={(value) => answer({ [interrupt.id]: value })}
            />
          ))}
        <Problem text={error} />
        {isBusy && state === 'running' && (
          <div className="actions">
            <Stop name={id} />
          </div>
        )}
        {(state === 'waiting' || state === 'stalled') && (
          <div className="actions">
            {state === 'stalled' && (
              <>
                <span className="quiet">It stopped in the middle of its work, as after a crash.</span>
                <button onClick={() => answer({})}>Resume</button>
              </>
            )}
            <button className="end" onClick={() => act(() => request('cancel', { id }))}>
              Cancel this run
            </button>
          </div>
        )}
      </div>
    </article>
  );
}

function Entries({ entries, decide }: { entries: readonly Entry[]; decide: Decide }): ReactNode {
  return (
    <ol className="timeline">
      {entries.map((entry, at) => {
        if (entry.kind === 'call') return <Call key={entry.key} call={entry} decide={decide} />;
        return entry.kind === 'inner' ? (
          <li key={at} className="inner">
            <h3>Inside {entry.name}</h3>
            <Entries entries={entry.entries} decide={decide} />
          </li>
        ) : (
          <li key={at} className={`message ${entry.role}`}>
            <span className="quiet">{entry.role === 'user' ? 'User' : 'Model'}</span>
            <p className="prose">{entry.text}</p>
          </li>
        );
      })}
    </ol>
  );
}

function badgeOf({ status, isInDoubt, isPlan }: CallEntry): Badge {
  if (isInDoubt) return { text: 'in doubt', tone: 'bad' };
  if (isPlan) return { text: 'plan', tone: 'info' };
  return {
    text: status,
    tone: ({ ok: 'good', error: 'bad', waiting: 'warn', skipped: 'plain' } as const)[status],
  };
}

function Call({ call, decide }: { call: CallEntry; decide: Decide }): ReactNode {
  const { key, id, tool, handle, args, inputs, questions, output, error, stack } = call;
  const badge = badgeOf(call);
  return (
    <li className={`call ${badge.tone}`} id={key} tabIndex={-1}>
      <header>
        <strong>{tool}</strong>
        <Tag {...badge} />
        <span className="quiet">{call.isAdded ? 'called by the runtime' : handle}</span>
      </header>
      <dl className="facts">
        {Object.keys(args ?? {})[0] && (
          <Fact name="Arguments">
            <Value value={args} />
          </Fact>
        )}
        {inputs.map(({ arg, from, key: source }) => (
          <Fact key={arg} name="Input">
            <code>{arg}</code> from{' '}
            {source ? (
              <button className="link" onClick={() => document.getElementById(source)?.focus()}>
                {from}
              </button>
            ) : (
              from
            )}
          </Fact>
        ))}
        {questions.map(({ arg, prompt, verdict, by = 'a person' }, at) =>
          arg === undefined ? (
            <Fact key={at} name="Approval">
              {verdict === undefined ? 'Not answered' : `${verdict} by ${by}`}
            </Fact>
          ) : (
            <Fact key={at} name="Input">
              <code>{arg}</code> from {by}: “{prompt}”{' '}
              {call.answers[arg] !== undefined && <code>{JSON.stringify(call.answers[arg])}</code>}
            </Fact>
          ),
        )}
        {output !== undefined && (
          <Fact name={call.isPlan ? 'Plan' : 'Result'}>
            {call.isPlan ? <Plan plan={output} /> : <Value value={output} />}
          </Fact>
        )}
        {error && (
          <Fact name="Error">
            <p className="problem prose">
              <code>{error.code}</code> {error.message}
            </p>
            {stack && (
              <details>
                <summary>Stack</summary>
                <Block text={stack} />
              </details>
            )}
          </Fact>
        )}
      </dl>
      {call.isInDoubt && <Doubt tool={tool} onDecide={(decision) => decide(id, decision)} />}
    </li>
  );
}

export function Stop({ name }: { name: string }): ReactNode {
  const { start } = useAction();
  return (
    <button type="button" onClick={() => start(() => request('stop', { key: name }))}>
      Stop
    </button>
  );
}
