// Questions and approvals as elicitation forms of one field each.

import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type ElicitRequestFormParams,
  inputResponse,
  type PrimitiveSchemaDefinition,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { messageOf } from '../../call/vault.js';
import type { Interrupt } from '../../host.js';
import type { Asking } from './exchange.js';
import { ANSWER_TIMEOUT_MS } from './states.js';

export function capabilitiesOf(server: Server, { mcpReq }: ServerContext): ClientCapabilities | undefined {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities> | undefined;
  return envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
}

/** Names both the form and its field. */
export function fieldOf(question: Interrupt): string {
  return question.arg ?? 'approve';
}

/** Why this client cannot be asked this, if it cannot. */
export function obstacle(question: Interrupt, client: ClientCapabilities | undefined): string | undefined {
  if (question.inputType === 'password') {
    return 'A password must not go through an MCP form, so it did not run. The server must supply it.';
  }
  // A capability that names no mode means forms.
  const modes = client?.elicitation;
  if (modes && (modes.form || !modes.url)) return undefined;
  return `This client does not support elicitation forms, so it did not run. It would have asked: ${question.prompt}`;
}

export function toForm(question: Interrupt): ElicitRequestFormParams {
  const field = fieldOf(question);
  return {
    mode: 'form',
    message: textOf(question),
    requestedSchema: {
      type: 'object',
      properties: { [field]: schemaOf(question) },
      required: question.optional ? [] : [field],
    },
  };
}

/** The 2025 protocol: asks within the request, which stays open meanwhile. */
export async function askClient(asking: Asking, { mcpReq }: ServerContext): Promise<void> {
  const request = { method: 'elicitation/create', params: toForm(asking.question) } as const;
  try {
    const response = await mcpReq.send(request, { signal: mcpReq.signal, timeout: ANSWER_TIMEOUT_MS });
    deliver(asking, { [fieldOf(asking.question)]: response });
  } catch (thrown) {
    asking.refuse(`The client could not ask: ${messageOf(thrown)}`);
  }
}

/** Without a response the question stays open. An answer is converted and validated by the call path. */
export function deliver(asking: Asking, responses: Record<string, unknown> | undefined): void {
  const { question } = asking;
  const field = fieldOf(question);
  const response = inputResponse(responses, field);
  if (response.kind !== 'elicit') return;
  const { action, content = {} } = response;
  if (action === 'accept') asking.answer(Object.hasOwn(content, field) ? content[field] : undefined);
  else if (question.kind === 'approval') asking.answer(false);
  else if (question.optional && action === 'decline') asking.answer(undefined);
  else asking.refuse('The person declined to answer, so it did not run. Do not retry it unless asked to.');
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
