// Questions and approvals as elicitation forms.

import {
  type ClientCapabilities,
  type ElicitRequestFormParams,
  inputResponse,
  type PrimitiveSchemaDefinition,
} from '@modelcontextprotocol/server';
import type { Answers, Interrupt } from '../../host.js';

/** By the name of each form, which is also that of its first field. */
export type Forms = Record<string, ElicitRequestFormParams>;

/** What it takes to go on with a call of the 2025 protocol whose stream broke while a form was open. */
export interface Resumption {
  /** The tool's, as the client knows it. */
  readonly name: string;
  readonly requestState: string;
  /** The form's name. A call with several has none, and asks them all again, as their answers are not kept. */
  readonly field?: string;
}

const fieldOf = (question: Interrupt): string => question.arg ?? 'approve';

/** The questions to show now. Optional ones go with the last required one, as resuming without them would skip them. */
export function nextQuestions(open: readonly Interrupt[]): Interrupt[] {
  const ofOneCall = open.filter(({ callId }) => callId === open[0]!.callId);
  const required = ofOneCall.filter(({ optional }) => !optional);
  return required.length > 1 ? [required[0]!] : ofOneCall;
}

/** The reason why this client cannot be asked these questions, if there is one. */
export function obstacle(
  open: readonly Interrupt[],
  client: ClientCapabilities | undefined,
): string | undefined {
  if (open.some(({ inputType }) => inputType === 'password'))
    return 'A password must not go through an MCP form, so it did not run. The server must supply it.';
  if (showsForms(client)) return undefined;
  return `This client does not support elicitation forms, so it did not run. It would have asked: ${open[0]!.prompt}`;
}

/** Whether a client can show forms. It can if its elicitation capability names no mode. */
export function showsForms(client: ClientCapabilities | undefined): boolean {
  const modes = client?.elicitation;
  return !!modes && !!(modes.form || !modes.url);
}

/** The answer "always" is kept under the caller's id, so a form offers it only if the caller is known. */
export function toForms(questions: readonly Interrupt[], hasCaller: boolean): Forms {
  const forms = questions.map((question) => {
    const field = fieldOf(question);
    const required = question.optional ? [] : [field];
    const properties =
      question.kind === 'approval' ? decisionFields(question, hasCaller) : { [field]: schemaOf(question) };
    const message = question.error ? `${question.error.message}\n\n${question.prompt}` : question.prompt;
    return [field, { mode: 'form', message, requestedSchema: { type: 'object', properties, required } }];
  });
  return Object.fromEntries(forms) as Forms;
}

/** Gives the answers, which the run converts and validates, or else the reason why the call cannot go on. */
export function readAnswers(
  questions: readonly Interrupt[],
  responses?: Record<string, unknown>,
): Answers | string {
  const answers: Record<string, unknown> = {};
  for (const question of questions) {
    const field = fieldOf(question);
    const response = inputResponse(responses, field);
    if (response.kind !== 'elicit') continue;
    const { action, content = {} } = response;
    // A field that the form did not have may be meant as an edit, so the old arguments must not run.
    const isEdit = Object.keys(content).some((key) => !['approve', 'always', 'reason'].includes(key));
    if (question.kind === 'approval' && action === 'accept' && isEdit)
      return 'An approval over MCP cannot edit the arguments, so it did not run. Call it again with the new ones.';
    if (question.kind === 'approval')
      answers[question.id] = action === 'accept' ? content : { approve: false, reason: content.reason };
    else if (action === 'accept')
      answers[question.id] = Object.hasOwn(content, field) ? content[field] : undefined;
    else if (question.optional && action === 'decline') answers[question.id] = undefined;
    else return 'The person declined to answer, so it did not run. Do not retry it unless asked to.';
  }
  return answers;
}

/** No answer waives the untrusted rule, so `always` would promise too much on a form that this rule has raised. */
function decisionFields(
  { untrusted }: Interrupt,
  hasCaller: boolean,
): Record<string, PrimitiveSchemaDefinition> {
  const always = {
    type: 'boolean',
    title: 'Do not ask again for this tool, in any chat',
    default: false,
  } as const;
  return {
    approve: { type: 'boolean', title: 'Approve', default: false },
    ...(hasCaller && !untrusted && { always }),
    reason: { type: 'string', title: 'If not, why?' },
  };
}

function schemaOf({ inputType, choices = [] }: Interrupt): PrimitiveSchemaDefinition {
  if (inputType === 'boolean' || inputType === 'number') return { type: inputType };
  // A form's choices are strings.
  if (inputType === 'choice') return { type: 'string', enum: choices.map(String) };
  return inputType === 'email' ? { type: 'string', format: 'email' } : { type: 'string' };
}
