import type { LocalRun } from '../call/engine.js';
import { NO_ANSWERS } from '../call/questions.js';
import type { Delegation, Progress } from '../call/run-context.js';
import { secretsIn } from '../call/secrets.js';
import { messageOf } from '../call/vault.js';
import { callError } from '../errors.js';
import { ensure } from '../graph/journal.js';
import { type Answers, Loop, type Stop } from './loop.js';
import { type Caller, NestedRun } from './nested-run.js';
import type { TextDelta } from './options.js';
import type { Profile } from './profile.js';
import { memberPrompt, requestOf } from './prompts.js';
import { type Delegated, relay } from './relay.js';
import { read, write, writeRequest } from './state.js';
import { Team } from './team.js';

/** Runs the other agents that one invocation needs, at any depth: members, and tools' dependencies. */
export class Delegator {
  /** While the host is streaming. */
  onText: ((delta: TextDelta) => void) | undefined;
  /** By key, those that this process has worked on. */
  readonly runs = new Map<string, NestedRun>();
  readonly #lead: Caller;
  readonly #team: Team;
  readonly #faults: unknown[] = [];
  /** By key. Calls that need the same run take turns, and the later ones find its work done. */
  readonly #queues = new Map<string, Promise<Delegated>>();

  constructor(lead: Caller) {
    this.#lead = lead;
    this.#team = new Team(lead.profile, lead.run.driver.settings.grants);
    // What is private to one agent of the team must not reach the model of another.
    for (const { engine } of this.#team.keys.keys()) {
      if (engine === lead.profile.engine) continue;
      for (const [key, value] of Object.entries(engine.privateData))
        lead.run.executor.vault.adopt(secretsIn(key, value, false));
    }
  }

  /** An abort ends a call at once, and the agent behind it a moment later. */
  async finish(): Promise<void> {
    for (const queue of this.#queues.values()) await queue;
    if (this.#faults.length > 0) throw this.#faults.splice(0)[0];
  }

  /** Does `work` on the run that has a call. In a reply, the id of an inner agent's call starts with its run's key. */
  async withCall(callId: string, work: (owner: Caller, ownId: string) => void): Promise<void> {
    const lead = this.#lead;
    for (const [profile, first] of this.#team.keys) {
      const key = callId.slice(0, callId.indexOf('/', first.length));
      if (key.replace(/#\d+$/, '') !== first || !read(lead.run, `run:${key}:0`)) continue;
      const nested = ensure(this.runs, key, () => new NestedRun(lead.run, key, profile, lead));
      return nested.run.hold(async () => {
        nested.takeTerms(lead);
        work(nested, callId.slice(key.length + 1));
      });
    }
    work(lead, callId);
  }

  async delegate(delegation: Delegation, caller = this.#lead): Promise<Progress> {
    const { call, arg } = delegation;
    const { members, engine } = caller.profile;
    const { agents } = engine.registry.links.byName.get(call.tool.name)!.binding.live;
    const agent =
      arg === undefined ? members.get(call.tool.name)! : this.#team.resolve(caller.profile, agents![arg]);
    const key = this.#keyOf(agent, delegation, caller);
    const queue = Promise.resolve(this.#queues.get(key))
      .then(() => this.#consult(key, agent, delegation, caller))
      .catch((thrown: unknown): Delegated => {
        if (!call.relayed?.[0]) return failed(agent, caller.run.executor.redactText(messageOf(thrown)), arg);
        // A paused run that cannot go on here, as when its tool has changed, must stay as it is.
        this.#faults.push(thrown);
        return { interrupts: call.relayed };
      });
    this.#queues.set(key, queue);
    return relay(caller.run.driver, delegation, await queue);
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
    const nested = ensure(this.runs, key, () => new NestedRun(root, key, profile, caller));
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
      if (run.journal.open.size > 0) return { interrupts: run.interrupts };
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

/** The part of a resume's answers that is for `run`. Only an empty resume leaves its optional questions blank. */
function answersFor(run: LocalRun, given: Answers = NO_ANSWERS): Answers {
  const entries = Object.entries(given);
  const own = entries.filter(([id]) => run.journal.askers.has(id));
  return own[0] ? Object.fromEntries(own) : entries[0] ? NO_ANSWERS : given;
}
