// What a person can do for a run that waits: answer a question, decide an approval, or settle a call in doubt.

import { type FormEvent, type ReactNode, useId, useState } from 'react';
import type { ApprovalAnswer, Interrupt, Settlement } from '../../../runtime/host.js';
import type { DryRunOutcome } from '../../../runtime/tool/dry-run.js';
import { Fact, Problem, Time, Value } from './parts.js';

export type Decide = (callId: string, decision: Settlement | 'retry') => void;

interface Props {
  readonly interrupt: Interrupt;
  readonly onAnswer: (value: unknown) => void;
}

export function Question(props: Props): ReactNode {
  return props.interrupt.kind === 'approval' ? <Approval {...props} /> : <Input {...props} />;
}

function Input({ interrupt, onAnswer }: Props): ReactNode {
  const { tool, prompt, inputType, optional, error } = interrupt;
  const choices = interrupt.choices ?? (inputType === 'boolean' ? [true, false] : undefined);
  const id = useId();
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const text = new FormData(event.currentTarget).get('answer') as string;
    onAnswer(text === '' ? null : choices ? choices[Number(text)] : text);
  }
  const field = { id, name: 'answer', required: !optional };
  return (
    <form className="ask" aria-label={`Question of ${tool}`} onSubmit={submit}>
      <label htmlFor={id} className="prose">
        {prompt}
      </label>
      <div className="actions">
        {choices ? (
          <select {...field}>
            <option value="">Choose…</option>
            {choices.map((choice, at) => (
              <option key={at} value={at}>
                {inputType === 'boolean' ? (choice ? 'Yes' : 'No') : String(choice)}
              </option>
            ))}
          </select>
        ) : (
          <input {...field} type={inputType} step="any" autoComplete="off" />
        )}
        <button className="primary">Answer</button>
      </div>
      <Problem text={error?.message} />
    </form>
  );
}

function Approval({ interrupt, onAnswer }: Props): ReactNode {
  const { tool, prompt, args = {}, injected, plan, untrusted, expiresAt, error } = interrupt;
  const [reason, setReason] = useState('');
  /** Present while the arguments are being edited. */
  const [edit, setEdit] = useState<string>();
  const [problem, setProblem] = useState<string>();
  function approve(): void {
    setProblem(undefined);
    try {
      const edited = edit === undefined ? undefined : (JSON.parse(edit) as ApprovalAnswer['args']);
      onAnswer({ approve: true, args: edited } satisfies ApprovalAnswer);
    } catch (thrown) {
      setProblem(`The arguments must be JSON: ${(thrown as Error).message}`);
    }
  }
  return (
    <div className="ask" role="group" aria-label={`Approval of ${tool}`}>
      {/* The runtime's further lines sum up the values and the plan, which are shown whole below. */}
      <strong className="prose">{/^Allow .*\?(?=\n)/.exec(prompt)?.[0] ?? prompt}</strong>
      {untrusted && (
        <p className="caution">The model has read text from strangers, through {untrusted.join(', ')}.</p>
      )}
      <dl className="facts">
        {Object.entries({ ...(edit === undefined && args), ...injected }).map(([name, value]) => (
          <Fact key={name} name={name}>
            <Value value={value} />
          </Fact>
        ))}
        {plan && (
          <Fact name="Plan">
            <Plan plan={plan} />
          </Fact>
        )}
        {expiresAt && (
          <Fact name="Expires">
            <Time at={expiresAt} />
          </Fact>
        )}
      </dl>
      {edit !== undefined && (
        <textarea
          className="code"
          aria-label="Arguments to approve"
          rows={5}
          autoFocus
          value={edit}
          onChange={({ target }) => setEdit(target.value)}
        />
      )}
      <Problem text={problem ?? error?.message} />
      <div className="actions">
        {/* The second click of a double click on the previous question may land here. */}
        <button className="primary" onClick={({ detail }) => detail < 2 && approve()}>
          Approve
        </button>
        {Object.keys(args).length > 0 && (
          <button onClick={() => setEdit(edit === undefined ? JSON.stringify(args, null, 2) : undefined)}>
            {edit === undefined ? 'Edit' : 'Undo the edit'}
          </button>
        )}
        <span className="denial">
          <input
            aria-label="Reason to deny"
            placeholder="A reason, for the model"
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
          <button onClick={() => onAnswer({ approve: false, reason } satisfies ApprovalAnswer)}>Deny</button>
        </span>
      </div>
    </div>
  );
}

export function Plan({ plan }: { plan: unknown }): ReactNode {
  const { plans = [], warnings = [] } = plan as Partial<DryRunOutcome>;
  return (
    <ul className="plan">
      {plans.map(({ operation, target, before, after, notes = [] }, at) => (
        <li key={at}>
          {operation} <code>{target}</code> <span className="quiet">{[notes].flat().join(' ')}</span>
          <dl className="facts">
            {Object.entries({ before, after }).map(
              ([name, value]) =>
                value !== undefined && (
                  <Fact key={name} name={name}>
                    <Value value={value} />
                  </Fact>
                ),
            )}
          </dl>
        </li>
      ))}
      {warnings.map((warning, at) => (
        <li key={`warning ${at}`} className="caution">
          {warning}
        </li>
      ))}
    </ul>
  );
}

const FINDINGS = {
  output: { choice: 'It took effect', field: 'Its result, as JSON' },
  error: { choice: 'It failed', field: 'Why it failed' },
  retry: { choice: 'Run it again, with the same idempotency key', field: undefined },
};

export function Doubt({
  tool,
  onDecide,
}: {
  tool: string;
  onDecide: (decision: Settlement | 'retry') => void;
}): ReactNode {
  const [finding, setFinding] = useState<keyof typeof FINDINGS>('output');
  const [text, setText] = useState('');
  const [problem, setProblem] = useState<string>();
  const { field } = FINDINGS[finding];
  function submit(event: FormEvent): void {
    event.preventDefault();
    setProblem(undefined);
    if (finding !== 'output') return onDecide(finding === 'retry' ? finding : { error: text });
    try {
      onDecide({ output: text.trim() ? (JSON.parse(text) as unknown) : null });
    } catch (error) {
      setProblem(`The result must be JSON: ${(error as Error).message}`);
    }
  }
  return (
    <form className="ask" aria-label={`Settle ${tool}`} onSubmit={submit}>
      <p>
        It started and may have taken effect, but its end was not recorded. Find out what happened, and say so
        here.
      </p>
      <select
        aria-label="What happened"
        value={finding}
        onChange={({ target }) => setFinding(target.value as typeof finding)}
      >
        {Object.entries(FINDINGS).map(([value, { choice }]) => (
          <option key={value} value={value}>
            {choice}
          </option>
        ))}
      </select>
      {field && (
        <textarea
          className="code"
          aria-label={field}
          placeholder={field}
          required={finding === 'error'}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      )}
      <Problem text={problem} />
      <div className="actions">
        <button className="primary">Settle</button>
      </div>
    </form>
  );
}
