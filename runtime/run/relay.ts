// Hands a call to an agent or a script, and passes the questions that those raise on to the call's own run.

import type { Interrupt } from '../host.js';
import { INNER } from './call-status.js';
import { PAUSED } from './questions.js';
import type { Session } from './session.js';
import type { Delegated, Delegation, Terms } from './terms.js';
import { labelsOfInput } from './untrusted.js';

type Work = (session: Session, delegation: Delegation) => Promise<Delegated>;

export interface Delegate {
  readonly work: Work;
  readonly relay: (
    session: Session,
    ...args: Parameters<NonNullable<Terms['delegate']>>
  ) => ReturnType<NonNullable<Terms['delegate']>>;
}

export function delegateTo(work: Work): Delegate {
  return {
    work,
    async relay(session, call, given) {
      const { index, relayed } = call;
      const labels = [...given.untrusted, ...(given.arg === undefined ? labelsOfInput(call) : [])];
      const delegation = { ...given, call: index, locals: session.terms.locals, untrusted: labels };
      const { value, isPlan, error, interrupts, untrusted } = await work(session, delegation);
      if (interrupts?.[0] || relayed?.[0]) {
        const copy = JSON.parse(JSON.stringify(interrupts ?? [])) as Interrupt[];
        session[INNER].scheduler.append({ type: 'relayed', call: index, interrupts: copy });
      }
      if (interrupts) return PAUSED;
      return error
        ? { status: 'error', error, untrusted }
        : { status: 'ok', output: value, isPlan, untrusted };
    },
  };
}
