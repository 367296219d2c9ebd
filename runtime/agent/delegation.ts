import type { LocalRun } from '../call/engine.js';
import type { Delegated, Delegation } from '../call/run-context.js';
import { secretsIn } from '../call/secrets.js';
import { messageOf } from '../call/vault.js';
import { callError } from '../errors.js';
import { ensure } from '../graph/journal.js';
import { type Answers, Loop, type Stop } from './loop.js';
import { type Caller, NestedRun } from './nested-run.js';
import type { TextDelta } from './options.js';
import type { Profile } from './profile.js';
import { memberPrompt, requestOf } from './prompts.js';
import { read, write, writeRequest } from './state.js';
import { Team } from './team.js';

/** Runs the other agents that one invocation needs, at any depth: members, and tools' dependencies. */
export class Delegator {
  /** While the host is streaming. */
  onText: ((delta: TextDelta) => void) | undefined;
  readonly #lead: Caller;
  readonly #team: Team;
  readonly #runs = new Map<string, NestedRun>();
  /** By key. Calls that need the same run take turns, and the later ones find its work done. */
  readonly #queues = new Map<string, Promise<Delegated>>();

  constructor(lead: Caller) {
    this.#lead = lead;
    this.#team = new Team(lead.profile);
    // What is private to one agent of the team must not reach the model of another.
    for (const { engine } of this.#team.keys.keys()) {
      if (engine === lead.profile.engine) continue;
      for (const [key, value] of Object.entries(engine.privateData))
        lead.run.executor.vault.adopt(secretsIn(key, value, false));
    }
  }

  /** An abort ends a call at once, and the agent behind it a moment later. */
  async settle(): Promise<void> {
    for (const queue of this.#queues.values()) await queue;
  }

  delegate(delegation: Delegation, caller = this.#lead): Promise<Delegated> {
    const { call, arg } = delegation;
    const { members, engine } = caller.profile;
    const { agents } = engine.registry.links.byName.get(call.tool.name)!.binding.live;
    const agent =
      arg === undefined ? members.get(call.tool.name)! : this.#team.resolve(caller.profile, agents![arg]);
    const key = this.#keyOf(agent, delegation, caller);
    const queue = Promise.resolve(this.#queues.get(key))
      .then(() => this.#consult(key, agent, delegation, caller))
      .catch((thrown: unknown) => failed(agent, caller.run.executor.redactText(messageOf(thrown)), arg));
    this.#queues.set(key, queue);
    return queue;
  }

  /**
   * An agent's first run is the one that every `dependsOnAgent` shares. A swarm's call of a member has a run
   * of its own, unless it is the first to ask just what that run was asked.
   */
  #keyOf(agent: Profile, delegation: Delegation, { run }: Caller): string {
    const { call, arg } = delegation;
    const root = this.#lead.run;
    const known = arg === undefined && read(run, `member:${call.index}`);
    if (known) return known;

    const first = this.#team.keyOf(agent);
    const prompt = arg === undefined ? memberPrompt(delegation, run) : requestOf(root, delegation);
    const asked = read(root, `prompt:${first}`);
    const isShared = arg !== undefined || asked === undefined || (asked === prompt && call.rank === 1);
    let key = first;
    for (let count = 2; !isShared && read(root, `prompt:${key}`) !== undefined; count++)
      key = `${first}#${count}`;
    if (!isShared || asked === undefined) write(root, `prompt:${key}`, prompt);
    if (arg === undefined) write(run, `member:${call.index}`, key);
    return key;
  }

  async #consult(key: string, profile: Profile, delegation: Delegation, caller: Caller): Promise<Delegated> {
    const { call, arg, signal } = delegation;
    const root = this.#lead.run;
    const nested = ensure(this.#runs, key, () => new NestedRun(root, key, profile, caller));
    const { run } = nested;
    const isFinal = arg === undefined && caller.run.driver.graph.entry(call.tool.name)!.finalTool;
    const onText = isFinal && caller === this.#lead ? this.onText : undefined;
    const alias = this.#team.keyOf(profile);
    const parent = { runId: caller.run.id, callId: call.id };
    run.driver.settings.delegate = (inner) => this.delegate(inner, nested);

    return run.hold(async () => {
      nested.takeTerms(caller);
      if (!read(run, 'request')) writeRequest(run, read(root, `prompt:${key}`)!, false);
      const answers = answersFor(run, delegation.answers);
      const stop = await new Loop({ profile, alias, run, root, signal, parent, onText }).advance(answers);
      if (stop.reason === 'paused') return { interrupts: run.interrupts };
      if (!stop.isComplete)
        return failed(profile, stop.failure?.message ?? `It stopped with ${stop.reason}.`, arg);
      // A password that it was given may be in its result.
      const { vault } = caller.run.executor;
      vault.adopt(run.executor.vault.secrets);
      return { value: vault.seal(valueOf(stop, run)), isPlan: stop.finalCall?.ending!.isPlan };
    });
  }
}

function valueOf({ finalCall, text }: Stop, run: LocalRun): unknown {
  const output = finalCall?.ending!.output;
  return output ? run.executor.vault.open(output) : text;
}

function failed({ name }: Profile, reason: string, arg: string | undefined): Delegated {
  const code = arg === undefined ? 'tool_failed' : 'dependency_failed';
  return { error: callError(code, `The agent ${name} did not finish. ${reason}`) };
}

/** The answers to resume `run` with, or nothing if it should stay as it is. */
function answersFor(run: LocalRun, given: Answers | undefined): Answers | undefined {
  const { askers, open } = run.journal;
  if (open.size === 0) return undefined;
  const entries = Object.entries(given ?? {});
  const own = entries.filter(([id]) => askers.has(id));
  // An empty resume would leave optional questions blank, which answers meant for others must not do.
  const isForOthers = !own[0] && (!given || entries.length > 0);
  return isForOthers && run.interrupts.some(({ optional }) => optional) ? undefined : Object.fromEntries(own);
}
