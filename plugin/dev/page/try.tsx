import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Loaded, ToolCard } from '../api.js';
import { linkTo, request, useAction } from './client.js';
import { Fields } from './form.js';
import { Problem, Tag } from './parts.js';
import { Run, Stop, Thread } from './timeline.js';

/** No tool can have this name. */
const CHAT = '*';

interface Props {
  readonly loaded: Loaded;
  readonly isShown: boolean;
  /** The tool that the address names. */
  readonly wanted: string | undefined;
}

export function TryView({ loaded: { tools, agent }, isShown, wanted }: Props): ReactNode {
  const [dryRun, setDryRun] = useState(true);
  const [chosen, choose] = useState(wanted);
  if (wanted && wanted !== chosen) choose(wanted);
  const usable = tools.filter(({ canTry }) => canTry);
  const tool = usable.find(({ name }) => name === chosen) ?? (agent ? undefined : usable[0]);
  return (
    <div className="try" hidden={!isShown}>
      <div className="heading">
        <h1>Try</h1>
        <select
          aria-label="Tool"
          value={tool?.name ?? CHAT}
          onChange={({ target }) => location.replace(linkTo('try', { tool: target.value }))}
        >
          {agent && <option value={CHAT}>Chat with {agent}</option>}
          {usable.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <label className="check">
          <input type="checkbox" checked={dryRun} onChange={({ target }) => setDryRun(target.checked)} />
          Dry run
        </label>
        <span className={dryRun ? 'quiet' : 'caution'}>
          {dryRun ? 'Tools that only read run. The others change nothing.' : 'Tools run for real.'}
        </span>
      </div>
      {agent && <Chat agent={agent} dryRun={dryRun} isShown={isShown && !tool} />}
      {tool && <Calls tool={tool} dryRun={dryRun} isShown={isShown} />}
    </div>
  );
}

/** Each call is a further turn of one run, so that it can build on the results before it, as a model's would. */
function Calls({ tool, dryRun, isShown }: { tool: ToolCard; dryRun: boolean; isShown: boolean }): ReactNode {
  const [run, setRun] = useState<{ key: string; id?: string }>(() => ({ key: crypto.randomUUID() }));
  const { isBusy, error, start } = useAction();
  const { key, id } = run;
  const call = (args: unknown): void =>
    start(async () => setRun({ key, id: await request('call', { key, tool: tool.name, args, dryRun }) }));
  return (
    <div className="split wide">
      <ArgumentsForm key={tool.name} tool={tool} onSubmit={call}>
        <button className={dryRun ? 'primary' : 'danger'} aria-disabled={isBusy}>
          {dryRun ? 'Dry run' : 'Run for real'}
        </button>
        {isBusy && <Stop name={key} />}
        {id && !isBusy && (
          <button type="button" onClick={() => setRun({ key: crypto.randomUUID() })}>
            New run
          </button>
        )}
      </ArgumentsForm>
      <div className="stack" aria-live="polite">
        <Problem text={error} />
        {id && isShown && <Run id={id} />}
        {!id && (
          <p className="empty">
            Results appear here. A call can build on the ones before it, until you start a new run.
          </p>
        )}
      </div>
    </div>
  );
}

function ArgumentsForm(props: {
  tool: ToolCard;
  onSubmit: (args: unknown) => void;
  children: ReactNode;
}): ReactNode {
  const { name, description, badges, inputSchema } = props.tool;
  const [value, setValue] = useState<unknown>({});
  /** Present while the arguments are edited as text, which is sent as it is. */
  const [text, setText] = useState<string>();
  const [problem, setProblem] = useState<string>();
  function toggle(): void {
    try {
      if (text !== undefined) setValue(JSON.parse(text));
      setText(text === undefined ? JSON.stringify(value, null, 2) : undefined);
      setProblem(undefined);
    } catch (error) {
      setProblem(`The form can show only valid JSON: ${(error as Error).message}`);
    }
  }
  return (
    <form
      className="card arguments"
      aria-label={`Arguments of ${name}`}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit(text ?? value);
      }}
    >
      <header>
        <h2>{name}</h2>
        <span className="tags">
          {badges.map((badge) => (
            <Tag key={badge.text} {...badge} />
          ))}
        </span>
      </header>
      <p className="prose quiet">{description}</p>
      {text === undefined ? (
        <Fields schema={inputSchema} value={value} onChange={setValue} />
      ) : (
        <textarea
          className="code"
          aria-label="Arguments as JSON"
          rows={10}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      )}
      <Problem text={problem} />
      <div className="actions">
        {props.children}
        <label className="check end">
          <input type="checkbox" checked={text !== undefined} onChange={toggle} />
          Edit as JSON
        </label>
      </div>
    </form>
  );
}

function Chat({ agent, dryRun, isShown }: { agent: string; dryRun: boolean; isShown: boolean }): ReactNode {
  const newThread = (): string => `dev-${crypto.randomUUID()}`;
  const [threadId, setThreadId] = useState(newThread);
  const [text, setText] = useState('');
  const { isBusy, error, start } = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    form.current?.scrollIntoView({ block: 'nearest' });
  }, [isBusy]);
  function send(): void {
    if (isBusy || !text.trim()) return;
    setText('');
    start(() =>
      request('say', { threadId, text, dryRun }).catch((thrown: unknown) => {
        setText((typed) => typed || text);
        throw thrown;
      }),
    );
  }
  return (
    isShown && (
      <div className="chat stack">
        <div className="stack" role="log" aria-label="Chat">
          <Thread
            key={threadId}
            threadId={threadId}
            isBusy={isBusy}
            whenEmpty={`Write to ${agent}. Its calls and questions appear here.`}
          />
        </div>
        <Problem text={error} />
        <form
          ref={form}
          className="card"
          onSubmit={(event) => {
            event.preventDefault();
            send();
          }}
        >
          <textarea
            aria-label="Message"
            placeholder="Enter sends, and Shift+Enter starts a line."
            rows={2}
            value={text}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
              event.preventDefault();
              send();
            }}
          />
          <div className="actions">
            <button className={dryRun ? 'primary' : 'danger'} aria-disabled={isBusy}>
              Send
            </button>
            {isBusy && <Stop name={threadId} />}
            <button type="button" className="end" disabled={isBusy} onClick={() => setThreadId(newThread())}>
              New chat
            </button>
          </div>
        </form>
      </div>
    )
  );
}
