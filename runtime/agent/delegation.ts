import { callError, messageOf } from '../errors.js';
import type { Settlement } from '../host.js';
import {
  answersFor,
  type Delegated,
  type Delegation,
  expose,
  hasNested,
  labelOfWork,
  openNested,
  scriptOf,
  type Session,
} from '../run/index.js';
import { Loop } from './loop.js';
import type { TextDelta } from './options.js';
import type { Profile } from './profile.js';
import { memberPrompt, requestOf, withAttachments } from './prompts.js';
import { read, write, writeRequest } from './state.js';
import { Team } from './team.js';
import { shareOnLeave } from './thread.js';

/** An agent whose call needs another: its own session, and that of the outermost run. */
interface Principal {
  readonly profile: Profile;
  readonly session: Session;
  readonly root: Session;
}

/** Runs the other agents that one invocation needs, at any depth: members, and tools' dependencies. */
export class Delegator {
  /** While the host is streaming. */
  onText: ((delta: TextDelta) => void) | undefined;
  readonly team: Team;
  readonly #lead: Profile;
  readonly #faults: unknown[] = [];
  /** By key. Calls that need the same run take turns, and the later ones find its work done. */
  readonly #queues = new Map<string, Promise<Delegated>>();

  constructor(lead: Profile, { grants, vault }: Session) {
    this.#lead = lead;
    this.team = new Team(lead, grants);
    // What is private to one agent of the team must not reach the model of another.
    for (const { core } of this.team.keys.keys()) if (core !== lead.core) vault.keyring.join(core.secrets);
  }

  /**
   * Waits for the inner agents. An aborted call ends at once, while the agent that worked for it may still be stopping.
   */
  async finish(): Promise<void> {
    for (const queue of this.#queues.values()) await queue;
    if (this.#faults.length > 0) throw this.#faults.splice(0)[0];
  }

  /** In a reply, the id of an inner agent's or a script's call starts with its run's key. */
  decide(root: Session, callId: string, decision: Settlement | 'retry'): Promise<void> {
    const script = scriptOf(callId);
    for (const [profile, first] of this.team.keys) {
      const key = script?.key ?? callId.slice(0, callId.indexOf('/', first.length));
      const owner = script ? script.owner : key;
      const isOwner = owner === undefined ? profile === this.#lead : owner.replace(/#\d+$/, '') === first;
      if (!isOwner || !hasNested(root, key)) continue;
      return this.#open(key, profile, root, root).decide(callId.slice(key.length + 1), decision);
    }
    return root.decide(callId, decision);
  }

  delegate(
    session: Session,
    delegation: Delegation,
    profile = this.#lead,
    root = session,
  ): Promise<Delegated> {
    const others = (caller: Session, work: Delegation): Promise<Delegated> =>
      this.#toAgent(work, { profile, session: caller, root });
    if (!profile.core.registry.own.has(delegation.job.tool)) return others(session, delegation);
    const answer = profile.offering.delegate(session, delegation, others, root).catch((thrown: unknown) => {
      const paused = this.#stayPaused(session, delegation, thrown);
      if (paused) return paused;
      throw thrown;
    });
    this.#queues.set(
      `${session.id} ${delegation.call}`,
      answer.catch(() => ({})),
    );
    return answer;
  }

  /** A paused run that cannot go on here, as when its tool has changed, must stay as it is. */
  #stayPaused(session: Session, { call }: Delegation, thrown: unknown): Delegated | undefined {
    const { interrupts } = session.call(call);
    if (!interrupts[0]) return undefined;
    this.#faults.push(thrown);
    return { interrupts };
  }

  #toAgent(delegation: Delegation, principal: Principal): Promise<Delegated> {
    const { profile, session } = principal;
    const { arg, job } = delegation;
    const { agents } = profile.core.registry.links.byName.get(job.tool)!.origin.live;
    const agent =
      arg === undefined ? profile.members.get(job.tool)! : this.team.resolve(profile, agents![arg]);
    const key = this.#keyOf(agent, delegation, principal);
    const queue = Promise.resolve(this.#queues.get(key))
      .then(() => this.#consult(key, agent, delegation, principal))
      .catch(
        (thrown: unknown) =>
          this.#stayPaused(session, delegation, thrown) ??
          failed(agent, session.vault.redactText(messageOf(thrown)), arg),
      );
    this.#queues.set(key, queue);
    return queue;
  }

  #open(key: string, profile: Profile, caller: Session, root: Session): Session {
    return openNested(profile.core, {
      root,
      caller,
      key,
      delegate: (inner, delegation) => this.delegate(inner, delegation, profile, root),
    });
  }

  /**
   * An agent's first run is the one that every `dependsOnAgent` shares. A swarm's call of a member has a run
   * of its own, unless it is the first to ask just what that run was asked.
   */
  #keyOf(agent: Profile, { call, arg, job }: Delegation, { profile, session, root }: Principal): string {
    const known = arg === undefined && read(session, `member:${call}`);
    if (known) return known;

    const first = this.team.keyOf(agent);
    const prompt =
      arg === undefined
        ? memberPrompt(session, job, profile.core.graph.entry(job.tool)!)
        : requestOf(root, job);
    const asked = read(root, `prompt:${first}`);
    const isShared =
      arg !== undefined || asked === undefined || (asked === prompt && session.call(call).rank === 1);
    let key = first;
    for (let count = 2; !isShared && read(root, `prompt:${key}`) !== undefined; count++)
      key = `${first}#${count}`;
    if (!isShared || asked === undefined) write(root, `prompt:${key}`, prompt);
    if (arg === undefined) write(session, `member:${call}`, key);
    return key;
  }

  #consult(key: string, planner: Profile, delegation: Delegation, principal: Principal): Promise<Delegated> {
    const { job, arg, signal } = delegation;
    const { profile, session: caller, root } = principal;
    const session = this.#open(key, planner, caller, root);
    const isFinal = arg === undefined && profile.core.graph.entry(job.tool)!.finalTool;
    const onText = isFinal && profile === this.#lead ? this.onText : undefined;
    const alias = this.team.keyOf(planner);
    const parent = { runId: caller.id, callId: job.callId };

    return session.hold(async () => {
      if (!read(session, 'request')) {
        const prompt = read(root, `prompt:${key}`)!;
        writeRequest(session, alias, {
          prompt,
          messages: withAttachments(session.vault.redactText(prompt), root),
        });
      }
      expose(session, delegation.untrusted);
      const answers = answersFor(session, delegation.answers);
      shareOnLeave({ planner, alias, session, root });
      const stop = await new Loop({ planner, alias, session, root, signal, parent, onText }).advance(answers);
      if (session.open[0]) return { interrupts: session.interrupts };
      if (!stop.isComplete)
        return failed(planner, stop.failure?.message ?? `It stopped with ${stop.reason}.`, arg);
      const untrusted = await labelOfWork(session, stop.finalCall);
      // A password that it was given may be in its result.
      const value = stop.finalCall?.ending!.output ?? { json: stop.text };
      caller.vault.keyring.adopt(session.vault.keyring, value);
      return {
        value,
        isPlan: stop.finalCall?.ending!.isPlan,
        untrusted,
      };
    });
  }
}

function failed({ name }: Profile, reason: string, arg: string | undefined): Delegated {
  const code = arg === undefined ? 'tool_failed' : 'dependency_failed';
  return { error: callError(code, `The agent ${name} did not finish. ${reason}`) };
}
