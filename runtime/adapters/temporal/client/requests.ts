// What a host sends to a workflow, redacted on the way: Temporal records it before any worker sees it.

import { messageOf, ToolError } from '../../../errors.js';
import type { CallRequest, RunOptions, Settlement } from '../../../host.js';
import { checkCounts } from '../../../run/index.js';
import { isHandleList } from '../../../run/remote.js';
import { ANY } from '../../../schema/rule.js';
import type { Sealed } from '../../../secrets/sealed.js';
import { isRedacted, seal } from '../../../secrets/sealing.js';
import type { Vault } from '../../../secrets/vault.js';
import { permissionFlags } from '../../../tool/permissions.js';
import { readForm } from '../forms.js';
import {
  type Decision,
  type Form,
  isPassword,
  PROTOCOL_VERSION,
  type ResumeInput,
  type StartInput,
  toCount,
  type WireCall,
} from '../protocol.js';

export function termsOf(options: RunOptions, vault: Vault): StartInput {
  const { threadId, dryRun } = options;
  const grants = options.grants === undefined ? undefined : permissionFlags(options.grants);
  const maxConcurrency = toCount(options.maxConcurrency);
  checkCounts({ maxConcurrency });
  return {
    version: PROTOCOL_VERSION,
    canPage: true,
    threadId,
    dryRun,
    grants,
    maxConcurrency,
    answeredBy: nameOf(options, vault),
  };
}

export function nameOf({ answeredBy }: RunOptions, vault: Vault): string | undefined {
  if (typeof (answeredBy ?? '') !== 'string') throw new TypeError('answeredBy must be a string.');
  return answeredBy && vault.redactText(answeredBy);
}

export function sealSettlement(settlement: Settlement, vault: Vault): Omit<Decision, 'callId'> {
  return {
    ...('error' in settlement && { error: vault.redactText(messageOf(settlement.error)) }),
    ...('output' in settlement && {
      output: settlement.output === undefined ? {} : vault.seal(settlement.output, ANY),
    }),
  };
}

export function sealCalls(calls: readonly CallRequest[], vault: Vault): WireCall[] {
  if (!Array.isArray(calls)) throw new TypeError('Give the calls as an array of { tool, args }.');
  return calls.map((call: CallRequest) => {
    if (typeof call?.tool !== 'string') throw new TypeError('On Temporal, a call gives its tool by name.');
    if (call.useResults && !isHandleList(call.useResults)) {
      throw new TypeError('useResults must be an array of handles.');
    }
    const { json: args, marks } = sealArguments(call.args, vault);
    const useResults = call.useResults?.map((handle) => vault.redactText(handle));
    return {
      tool: vault.redactText(call.tool),
      args,
      marks,
      useResults,
      id: call.id && vault.redactText(call.id),
    };
  });
}

function sealArguments(args: unknown, vault: Vault): Sealed {
  try {
    return vault.seal(args, ANY);
  } catch (thrown) {
    if (!(thrown instanceof RangeError)) throw thrown;
    throw new ToolError('limit_exceeded', 'The arguments hold a cycle, or are nested too deeply to send.');
  }
}

export async function sealAnswers(
  answers: Readonly<Record<string, unknown>>,
  vault: Vault,
  formOf: (id: string) => Promise<Form | null>,
): Promise<ResumeInput> {
  const sealed: [string, Sealed][] = [];
  for (const [id, answer] of Object.entries(answers)) {
    let value = vault.seal(answer, ANY);
    // The workflow cannot validate what it may not see, so that is done here.
    const form = isRedacted(value) && (await formOf(id));
    if (form && form.question.kind === 'input' && !isPassword(form.question)) {
      const read = readForm(form, answer, (real) => vault.seal(real, ANY));
      if (read.error) {
        throw new ToolError('invalid_answer', vault.redactText(`${id}: ${read.error.message}`), {
          retryable: true,
        });
      }
      value = read.value ?? seal(null);
    }
    sealed.push([id, value]);
  }
  return {
    answers: Object.fromEntries(sealed.map(([id, { json }]) => [id, json])),
    marks: Object.fromEntries(sealed.flatMap(([id, { marks }]) => (marks ? [[id, marks]] : []))),
  };
}
