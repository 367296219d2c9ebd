import { type ReactNode, useEffect, useState } from 'react';

interface Props {
  prompt: string;
  answer: (answer: { approved: boolean; reason?: string }) => unknown;
  /** Fields that edit the call. */
  children?: ReactNode;
}

export function Approval({ prompt, answer, children }: Props) {
  const [reason, setReason] = useState('');
  // An approval may appear under the second click of a double click, so at first it takes none.
  const [isNew, setIsNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setIsNew(false), 600);
    return () => clearTimeout(timer);
  }, []);

  return (
    <fieldset disabled={isNew}>
      <legend>{prompt}</legend>
      {children}
      <label>
        Reason, if you deny
        <input value={reason} onChange={({ target }) => setReason(target.value)} />
      </label>
      <button onClick={() => answer({ approved: true })}>Approve</button>
      <button onClick={() => answer({ approved: false, reason: reason || undefined })}>Deny</button>
    </fieldset>
  );
}
