import { type ReactNode, useEffect } from 'react';
import { createRoot } from 'react-dom/client';
import useSWR from 'swr';
import { counted } from '../../cli/views/words.js';
import type { Status } from '../api.js';
import { linkTo, request, useAction, useQuery, useRoute } from './client.js';
import { Block, Problem, Tag } from './parts.js';
import { RunsView } from './runs.js';
import { ToolsView } from './tools.js';
import { TryView } from './try.js';

const VIEWS = { tools: 'Tools', try: 'Try', runs: 'Runs' } as const;

const PHASES = {
  loading: { text: 'loading', tone: 'info' },
  ready: { text: 'up to date', tone: 'good' },
  failed: { text: 'failed', tone: 'bad' },
  offline: { text: 'offline', tone: 'bad' },
} as const;

function App(): ReactNode {
  const { view, query } = useRoute();
  const { data: status, error } = useQuery('status', undefined, 700);
  // While the file loads or is broken, the tools of its last good version stay in view.
  const { data: loaded } = useSWR(
    status?.phase === 'ready' && `tools ${status.generation}`,
    () => request('tools'),
    {
      keepPreviousData: true,
    },
  );
  const hasTools = !!loaded;
  useEffect(() => {
    document.title = `${VIEWS[view]} · Toolwright`;
    const target = document.getElementById(location.hash.slice(1));
    if (target) target.scrollIntoView();
    else scrollTo(0, 0);
  }, [view, hasTools]);
  return (
    <>
      <header className="bar">
        <strong>Toolwright</strong>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([name, label]) => (
            <a key={name} href={`#${name}`} aria-current={name === view ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <code>{status?.file}</code>
        <span role="status">
          <Tag {...PHASES[error ? 'offline' : (status?.phase ?? 'loading')]} />
        </span>
      </header>
      <main>
        <Problem text={error?.message} />
        {status && <BuildReport status={status} />}
        {loaded && view === 'tools' && (
          <ToolsView catalogue={loaded} tryLink={(tool) => linkTo('try', { tool })} />
        )}
        {/* It stays mounted, so that a look at another view loses neither a form nor a chat. */}
        {loaded && <TryView loaded={loaded} isShown={view === 'try'} wanted={query.tool} />}
        {loaded && view === 'runs' && status?.phase !== 'failed' && (
          <RunsView query={query} isDurable={loaded.isDurable} />
        )}
      </main>
    </>
  );
}

function BuildReport({ status: { file, error, warnings } }: { status: Status }): ReactNode {
  const { start } = useAction();
  useEffect(() => {
    if (error) scrollTo(0, 0);
  }, [error]);
  return (
    <>
      {error && (
        <section className="card failure" role="alert">
          <header>
            <h2>{file} is not running</h2>
            <button onClick={() => start(() => request('reload'))}>Load again</button>
          </header>
          <Block text={error} />
          <p className="quiet">The page loads it again when you save a change.</p>
        </section>
      )}
      {warnings[0] && (
        <details className="card warnings">
          <summary>The build gave {counted(warnings.length, 'warning')}</summary>
          <Block text={warnings.join('\n\n')} />
        </details>
      )}
    </>
  );
}

createRoot(document.getElementById('root')!).render(<App />);
