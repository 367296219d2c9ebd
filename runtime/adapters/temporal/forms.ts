// Reads an answer from data alone, so that a workflow can refuse it before it enters the history.

import { invalidAnswer, readAnswer, type ReadAnswer } from '../../run/remote.js';
import { placeholder } from '../../secrets/finder.js';
import type { Sealed } from '../../secrets/sealed.js';
import { isRedacted, seal, unseal } from '../../secrets/sealing.js';
import { type Form, isPassword } from './protocol.js';

export function readForm({ question, schema }: Form, answer: unknown, sealValue = seal): ReadAnswer {
  if (isPassword(question)) return readPassword(question, answer);
  // Only a worker can check an edit, so this gives its arguments as they are.
  return readAnswer(question, schema, answer, sealValue, (args) => ({ args: sealValue(args) }));
}

/** An answer that held a private value was read by its client. The tool's activity validates it again. */
export function readSealed(form: Form, answer: Sealed): ReadAnswer {
  const { kind } = form.question;
  const isOpaque = kind === 'input' && !isPassword(form.question) && isRedacted(answer);
  return isOpaque ? { value: answer } : readForm(form, unseal(answer));
}

/** The history gets only a reference to the private value that has the parameter's name. */
function readPassword({ arg, optional }: Form['question'], answer: unknown): ReadAnswer {
  if (optional && (answer ?? '') === '') return {};
  if (answer !== true) {
    return invalidAnswer(
      `a password would stay in the workflow's history. Give it to the workers as this run's private value ` +
        `"${arg}", then answer true`,
    );
  }
  const parts = [{ secret: arg!, form: 0, skip: 0 }];
  return { value: { json: placeholder(arg!), marks: [{ path: [], parts }] } };
}
