// Questions and approvals as elicitation forms of one field each.

import {
  type ClientCapabilities,
  type ElicitRequestFormParams,
  inputResponse,
  type PrimitiveSchemaDefinition,
} from '@modelcontextprotocol/server';
import type { Answers, Interrupt } from '../../host.js';

/** By the name of each form, which is also that of its field. */
export type Forms = Record<string, ElicitRequestFormParams>;

const fieldOf = (question: Interrupt): string => question.arg ?? 'approve';

/** Optional questions go with the last required one, as a resume without them would leave them blank. */
export function nextQuestions(open: readonly Interrupt[]): Interrupt[] {
  const ofOneCall = open.filter(({ callId }) => callId === open[0]!.callId);
  const required = ofOneCall.filter(({ optional }) => !optional);
  return required.length > 1 ? [required[0]!] : ofOneCall;
}

/** Why this client cannot be asked these, if it cannot. */
export function obstacle(
  open: readonly Interrupt[],
  client: ClientCapabilities | undefined,
): string | undefined {
  if (open.some(({ inputType }) => inputType === 'password'))
    return 'A password must not go through an MCP form, so it did not run. The server must supply it.';
  if (showsForms(client)) return undefined;
  return `This client does not support elicitation forms, so it did not run. It would have asked: ${open[0]!.prompt}`;
}

/** A capability that names no mode means forms. */
export function showsForms(client: ClientCapabilities | undefined): boolean {
  const modes = client?.elicitation;
  return !!modes && !!(modes.form || !modes.url);
}

export function toForms(questions: readonly Interrupt[]): Forms {
  const forms = questions.map((question) => {
    const field = fieldOf(question);
    const required = question.optional ? [] : [field];
    const requestedSchema = { type: 'object', properties: { [field]: schemaOf(question) }, required };
    return [field, { mode: 'form', message: textOf(question), requestedSchema }];
  });
  return Object.fromEntries(forms) as Forms;
}

/** Gives nothing if the person declined a question that needs an answer. The run converts and validates answers. */
export function readAnswers(
  questions: readonly Interrupt[],
  responses?: Record<string, unknown>,
): Answers | undefined {
  const answers: Record<string, unknown> = {};
  for (const question of questions) {
    const field = fieldOf(question);
    const response = inputResponse(responses, field);
    if (response.kind !== 'elicit') continue;
    const { action, content = {} } = response;
    if (action === 'accept')
      answers[question.id] = Object.hasOwn(content, field) ? content[field] : undefined;
    else if (question.kind === 'approval') answers[question.id] = false;
    else if (question.optional && action === 'decline') answers[question.id] = undefined;
    else return undefined;
  }
  return answers;
}

function textOf({ prompt, error, args, injected, plan }: Interrupt): string {
  const parts = error ? [error.message, prompt] : [prompt];
  if (args && Object.keys(args).length > 0) parts.push(`Arguments: ${JSON.stringify(args, null, 2)}`);
  if (injected) parts.push(`Also given: ${JSON.stringify(injected, null, 2)}`);
  if (plan?.plans.length) parts.push(`Plan: ${JSON.stringify(plan.plans, null, 2)}`);
  if (plan?.warnings.length) parts.push(`Warnings: ${plan.warnings.join('\n')}`);
  return parts.join('\n\n');
}

function schemaOf({ kind, inputType, choices = [] }: Interrupt): PrimitiveSchemaDefinition {
  if (kind === 'approval') return { type: 'boolean', title: 'Approve', default: false };
  if (inputType === 'boolean' || inputType === 'number') return { type: inputType };
  // A form's choices are strings.
  if (inputType === 'choice') return { type: 'string', enum: choices.map(String) };
  return inputType === 'email' ? { type: 'string', format: 'email' } : { type: 'string' };
}
