import { callError, messageOf } from '../errors.js';
import type { Settlement } from '../host.js';
import {
  answersFor,
  type Delegated,
  type Delegation,
  expose,
  labelOfWork,
  nestedJournals,
  openNested,
  type Session,
} from '../run/index.js';
import type { Sink } from './event-stream.js';
import { Loop } from './loop.js';
import type { Profile } from './profile.js';
import { requestOf, withAttachments } from './prompts.js';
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
  sink: Sink | undefined;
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
    // A script's key begins with that of its agent, so it sorts after that.
    const key = nestedJournals(root)
      .map(([one]) => one)
      .sort()
      .findLast((one) => callId.startsWith(`${one}/`));
    const owner = key?.replace(/\/?run_code#\d+$/, '').replace(/#\d+$/, '');
    for (const [profile, first] of this.team.keys)
      if (owner === '' ? profile === this.#lead : owner === first)
        return this.#open(key!, profile, root, root).decide(callId.slice(key!.length + 1), decision);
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
    if (!profile.offering || !profile.core.registry.own.has(delegation.job.tool))
      return others(session, delegation);
    const answer = profile.offering
      .delegate(session, delegation, others, root)
      .catch((thrown: unknown) => this.#stayPaused(session, delegation, thrown) ?? Promise.reject(thrown));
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
    const { profile, session, root } = principal;
    const { arg, job } = delegation;
    const { agents } = profile.core.registry.links.byName.get(job.tool)!.origin.live;
    const agent =
      arg === undefined ? profile.members.get(job.tool)! : this.team.resolve(profile, agents![arg]);
    let key = this.team.keyOf(agent);
    if (arg === undefined) key = profile.memberKey!(key, delegation, session, root);
    else if (read(root, `prompt:${key}`) === undefined) write(root, `prompt:${key}`, requestOf(root, job));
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

  #consult(key: string, planner: Profile, delegation: Delegation, principal: Principal): Promise<Delegated> {
    const { job, arg, signal } = delegation;
    const { profile, session: caller, root } = principal;
    const session = this.#open(key, planner, caller, root);
    const isFinal = arg === undefined && profile.core.graph.entry(job.tool)!.finalTool;
    const sink = isFinal && profile === this.#lead ? this.sink : undefined;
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
      const stop = await new Loop({ planner, alias, session, root, signal, parent, sink }).advance(answers);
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
