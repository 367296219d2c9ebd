import { activityInfo, cancellationSignal } from '@temporalio/activity';
import { redactPrompt } from '../../../agent/input.js';
import { mediaOf, redactMessage } from '../../../agent/messages.js';
import type { Content } from '../../../agent/model/protocol.js';
import { Output, type OutputSchema } from '../../../agent/output.js';
import type { Profile } from '../../../agent/profile.js';
import { usageOf } from '../../../agent/state.js';
import type { Step } from '../../../agent/step.js';
import { type History, readHistory } from '../../../agent/thread.js';
import { emit } from '../../../run/remote.js';
import { keysOf } from '../../../schema/issues.js';
import type { Fields } from '../../../schema/kinds.js';
import type { Vault } from '../../../secrets/vault.js';
import { type AgentOperations, BLOCKED, REFUSED, toCount } from '../protocol.js';
import { type ActivityContext, type Implementations, Refusal } from './context.js';
import { outline, planTurn } from './plan.js';
import { withResults } from './threads.js';

/** `profile` is absent when the workers have a toolbox and no agent. Each operation then fails, and says so. */
export function agentOperations(profile: Profile | undefined): Implementations<AgentOperations> {
  if (profile && (profile.members.size > 0 || profile.references.length > 0)) {
    throw new Error(
      `${profile.name} works with other agents, which cannot be done on Temporal. Give each agent a task queue ` +
        `of its own, or keep the team's runs in postgresStore.`,
    );
  }

  if (profile?.offering) {
    throw new Error(
      `${profile.name} has an offer, which cannot be used on Temporal. Leave it out, or keep the agent's runs in ` +
        `postgresStore.`,
    );
  }

  function agent(): Profile {
    if (profile) return profile;
    throw new Refusal("This task queue's workers have a Toolbox. Give createActivities an Agent.");
  }

  function historyOf({ core, executor: { vault }, run }: ActivityContext): Promise<History> {
    const { name, options } = agent();
    return readHistory({ id: run.id, header: run, vault, threads: core.store }, name, options.maxHistory);
  }

  return {
    async brief(context, prompt, grants, messages) {
      const { core, executor } = context;
      const { name, options } = agent();
      const { always, final, reevaluates } = agent().offer(core.grants(grants), context.locals);
      return {
        plan: await planTurn(context, []),
        prompt: executor.vault.redactText(prompt),
        messages: messages ? redactPrompt(messages, executor.vault) : undefined,
        name,
        taskQueue: activityInfo().taskQueue,
        maxSteps: toCount(options.maxSteps),
        maxHistory: toCount(options.maxHistory),
        always: always.map(outline),
        final: final && outline(final),
        reevaluates,
      };
    },

    async history(context) {
      const { callIds, handles } = await historyOf(context);
      return { callIds, handles };
    },

    async model(
      context,
      step,
      grants,
      { prompt, toolChoice, output, usage = usageOf(), omits = {} },
      addsHistory,
    ) {
      const { core, executor, runId, listeners, locals } = context;
      const { vault } = executor;
      const { past = [] } = addsHistory ? await historyOf(context) : {};
      const signal = cancellationSignal();
      const response = await agent().ask(
        {
          id: runId,
          grants: core.grants(grants),
          vault,
          terms: { locals },
          emit: (event) => emit(listeners, event),
        },
        {
          step,
          // The thread hears only later of what this run's earlier steps had to leave out.
          past: await Promise.all(
            past.map((one) => withResults(context, { ...one, cut: omits[one.run] ?? one.cut })),
          ),
          cut: omits[runId],
          prompt: prompt.map((message) => redactMessage(message, vault)),
          usage,
          toolChoice: toolChoice ?? { type: 'auto' },
          schema: output && outputOf(output).jsonSchema,
          signal,
        },
      );
      signal.throwIfAborted();
      if (response === 'stopped') return response;
      if ('content' in response) return redactResponse(response, vault);
      const message = `${response.message}\nThe run is intact: resume it to ask again, or cancel it.`;
      throw new Refusal(message, BLOCKED, response.isRefusal ? [REFUSED] : []);
    },

    readOutput: (_context, output, text) => outputOf(output).read(text),
  };
}

/** A client's schema is code, so the workers have only its JSON Schema. */
function outputOf(json: Fields): Output {
  const validate: OutputSchema['~standard']['validate'] = async (value) => {
    // The validator is an optional peer of the runtime's own package, so only a typed answer loads it.
    const { checkerOf } = await import('../../dynamic/input.js');
    const found = checkerOf(json, json)(value as object);
    const issues = found.map(({ at, expectation }) => ({ message: expectation, path: keysOf(at) }));
    return issues[0] ? { issues } : { value };
  };
  return new Output({ '~standard': { validate, jsonSchema: { input: () => json } } });
}

/** A provider's response also holds the request, its headers and its raw body. None of that is kept. */
function redactResponse({ content, finishReason, usage, allowed, omits, isEmpty }: Step, vault: Vault): Step {
  const parts = content.flatMap((part): Content[] => {
    if (part.type === 'custom') return [part];
    // JSON carries neither bytes nor a URL object.
    if (part.type === 'file') return [{ ...part, data: mediaOf(part) }];
    if (part.type === 'text' || part.type === 'reasoning')
      return [{ ...part, text: vault.redactText(part.text) }];
    if (part.type !== 'tool-call') return [];
    return [{ ...part, toolName: vault.redactText(part.toolName), input: vault.redactText(part.input) }];
  });
  return {
    content: parts,
    allowed,
    omits,
    isEmpty,
    finishReason: { unified: finishReason.unified },
    usage: { inputTokens: usage?.inputTokens, outputTokens: usage?.outputTokens },
  };
}
