import { type ReactNode, useState } from 'react';
import type { Badge, RunRow } from '../api.js';

/** Characters of a value that are shown until a person asks for the rest. */
const MAX_SHOWN = 2000;

/** A longer value can be expanded, with a line for each field. */
const MAX_LINE = 72;

export function Tag({ text, tone }: Badge): ReactNode {
  return <span className={`tag ${tone}`}>{text}</span>;
}

const TONES: Record<RunRow['state'], Badge['tone']> = {
  running: 'info',
  waiting: 'warn',
  'in doubt': 'bad',
  stalled: 'warn',
  failed: 'bad',
  completed: 'good',
};

export function RunTags({ run: { state, dryRun } }: { run: RunRow }): ReactNode {
  return (
    <span className="tags">
      <Tag text={state} tone={TONES[state]} />
      {dryRun && <Tag text="dry run" tone="plain" />}
    </span>
  );
}

export function Time({ at }: { at: string }): ReactNode {
  const text = new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
  return <time dateTime={at}>{text}</time>;
}

export function Problem({ text }: { text: string | undefined }): ReactNode {
  return (
    text && (
      <p className="problem" role="alert">
        {text}
      </p>
    )
  );
}

/** Text that may be long. It takes the focus so that a keyboard can scroll it. */
export function Block({ text }: { text: string }): ReactNode {
  return <pre tabIndex={0}>{text}</pre>;
}

/** An argument or a result, always as text. */
export function Value({ value }: { value: unknown }): ReactNode {
  const [isExpanded, setExpanded] = useState(false);
  const indented = JSON.stringify(value, null, 2) ?? '';
  const line = indented.replace(/\n */g, ' ');
  const brief = line.length > MAX_SHOWN ? `${line.slice(0, MAX_SHOWN)}…` : line;
  return (
    <div className="value">
      <Block text={isExpanded ? indented : brief} />
      {line.length > MAX_LINE && (
        <button className="link" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded ? 'Collapse' : 'Expand'}
        </button>
      )}
    </div>
  );
}

/** One row of a `dl`. */
export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
