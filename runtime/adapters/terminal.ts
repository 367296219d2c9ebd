import type { Interrupt } from '../host.js';
import { shownValues } from '../shown-values.js';
import { LineReader } from './terminal-input.js';

// A process has one standard input, so all questions share its reader.
const input = new LineReader();

/**
 * Asks on standard error and reads the answer from standard input, be that a terminal or a pipe. Questions
 * are asked one at a time, and a password is not shown. Pass it as `onInterrupt` or as a `handler`.
 */
export async function terminalInterrupt(prompt: string, request: Interrupt): Promise<string | undefined> {
  const line = await input.ask(questionOf(prompt, request), request.inputType === 'password');
  if (line === undefined && !request.optional)
    throw new Error(`Standard input ended before this was answered: ${printable(prompt)}`);
  return request.optional && !line ? undefined : line;
}

function questionOf(prompt: string, request: Interrupt): string {
  const { error, plan, inputType, choices, optional } = request;
  const hints = [
    inputType === 'boolean' ? 'yes/no' : choices?.join(' / '),
    (inputType === 'number' || inputType === 'email') && inputType,
    optional && 'Enter to skip',
  ].filter(Boolean);
  const lines = [
    error?.message,
    ...valuesBeyond(prompt, request),
    plan && `Plan: ${JSON.stringify({ plans: plan.plans, warnings: plan.warnings }, undefined, 2)}`,
    hints.length > 0 ? `${prompt} [${hints.join(', ')}] ` : `${prompt} `,
  ];
  return printable(lines.filter(Boolean).join('\n'));
}

/**
 * The values that the prompt clips or leaves out. Only its whole line of values counts as showing any, since a
 * model could write what looks like one value inside another.
 */
function valuesBeyond(prompt: string, { args, injected }: Interrupt): string[] {
  const groups = Object.entries({ Arguments: args, 'Also given': injected }).map(([label, values]) => ({
    label,
    fields: Object.entries(values ?? {}).filter(([, value]) => value !== undefined),
  }));
  const texts = shownValues(groups.flatMap(({ fields }) => fields));
  const shown = prompt.split('\n').includes(texts.join(', ')) ? texts : [];
  return groups.flatMap(({ label, fields }) => {
    const rest = fields.filter(([name, value]) => !shown.includes(`${name}: ${JSON.stringify(value)}`));
    return rest.length > 0 ? `${label}: ${JSON.stringify(Object.fromEntries(rest), undefined, 2)}` : [];
  });
}

/** A model writes the arguments, and must not be able to erase or reorder what a person approves. */
function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
