import { type ReactNode, useEffect, useRef } from 'react';
import { counted } from '../../cli/views/words.js';
import { linkTo, type Route, useQuery } from './client.js';
import { Problem, RunTags, Time } from './parts.js';
import { Run, Thread } from './timeline.js';

const PAGE_SIZE = 50;

export function RunsView({ query, isDurable }: { query: Route['query']; isDurable: boolean }): ReactNode {
  const { id, thread, search, waiting } = query;
  const offset = Math.max(0, Math.floor(Number(query.offset)) || 0);
  const { data, error } = useQuery('runs', { search, waiting: !!waiting, offset }, 2000, {
    keepPreviousData: true,
  });
  const linkWith = (changes: Route['query']): string => linkTo('runs', { ...query, ...changes });
  const go = (changes: Route['query']): void => void (location.hash = linkWith(changes));
  const turnTo = (at: number): void => go({ offset: at > 0 ? String(at) : undefined });
  const detail = useRef<HTMLElement>(null);
  // A keyboard would otherwise have to pass the rest of the list.
  useEffect(() => {
    detail.current?.focus({ preventScroll: true });
    detail.current?.scrollIntoView();
  }, [id, thread]);
  const isOpen = !!(id ?? thread);
  return (
    <>
      <form
        className="heading"
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          const text = new FormData(event.currentTarget).get('search') as string;
          location.hash = linkTo('runs', { waiting, search: text.trim() });
        }}
      >
        <h1>Runs</h1>
        <input
          name="search"
          type="search"
          aria-label="Run or thread id"
          placeholder="Run or thread id"
          defaultValue={search}
        />
        <label className="check">
          <input
            type="checkbox"
            checked={!!waiting}
            onChange={() => go({ waiting: waiting ? undefined : '1', offset: undefined })}
          />
          Only unfinished
        </label>
        {!isDurable && <span className="quiet">The store is in memory, so an edit empties this list.</span>}
      </form>
      <Problem text={error?.message} />
      <div className={`split wide runs ${isOpen ? 'open' : ''}`}>
        <nav className="card list" aria-label="Runs">
          <ol key={data?.offset}>
            {data?.items.map((run) => (
              <li key={run.id}>
                <a
                  href={linkWith({ id: run.id, thread: undefined })}
                  aria-current={run.id === id || undefined}
                >
                  <span className="title">{run.title || 'No calls'}</span>
                  <RunTags run={run} />
                  <span className="quiet">
                    <Time at={run.updatedAt} /> · {counted(run.calls, 'call')}
                    {run.threadId && ` · ${run.threadId}`}
                  </span>
                </a>
              </li>
            ))}
          </ol>
          {data?.items.length === 0 && (
            <p className="empty">{search || waiting ? 'No run matches.' : 'There are no runs yet.'}</p>
          )}
          <div className="actions">
            <button disabled={offset === 0} onClick={() => turnTo(offset - PAGE_SIZE)}>
              Newer
            </button>
            <span className="quiet">
              {data?.items[0] && `${data.offset + 1}–${data.offset + data.items.length}`}
            </span>
            <button disabled={!data?.hasMore} onClick={() => turnTo(offset + PAGE_SIZE)}>
              Older
            </button>
          </div>
        </nav>
        {isOpen ? (
          <section className="stack detail" aria-label="Timeline" ref={detail} tabIndex={-1}>
            <a className="back" href={linkWith({ id: undefined, thread: undefined })}>
              ← All runs
            </a>
            {id ? (
              <Run key={id} id={id} />
            ) : (
              <>
                <h2>Thread {thread}</h2>
                <Thread key={thread} threadId={thread!} whenEmpty="This thread has no stored run." />
              </>
            )}
          </section>
        ) : (
          <p className="empty detail">Choose a run to see its calls.</p>
        )}
      </div>
    </>
  );
}
