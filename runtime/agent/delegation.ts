import type { Settlement, ToolEvent } from '../host.js';
import { type Delegated, type Delegation, nestedJournals, openNested, type Session } from '../run/index.js';
import { edges, type Teamwork } from './edges.js';
import type { Sink } from './event-stream.js';
import type { Profile } from './profile.js';
import type { Team } from './team.js';

function teamworkOf({ teamwork = edges }: Profile): Teamwork {
  if (teamwork) return teamwork;
  throw new Error('A tool has a dependsOnAgent, and this bundle was built without any.');
}

/** Throws if the agents or their tools cannot be used, before any model is called. */
export function teamOf(lead: Profile, grants: number): Team {
  const team = new Map([[lead, lead.name]]);
  if (lead.references.length + lead.members.size > 0) teamworkOf(lead).survey(team, lead, []);
  for (const agent of team.keys()) agent.offer(agent.core.grants(grants));
  return team;
}

/** Runs what one invocation's calls leave to others, at any depth: other agents, and the tools of offers. */
export class Delegator {
  /** Present while the host is streaming. */
  sink: Sink | undefined;
  readonly team: Team;
  readonly lead: Profile;
  readonly #faults: unknown[] = [];
  /** The work on each inner run, by its key. Calls that need the same run wait in line, and share its result. */
  readonly queues = new Map<string, Promise<Delegated>>();

  constructor(lead: Profile, { grants, vault }: Session) {
    this.lead = lead;
    this.team = teamOf(lead, grants);
    // What is private to one agent of the team must not reach the model of another.
    for (const { core } of this.team.keys()) if (core !== lead.core) vault.keyring.join(core.secrets);
  }

  /**
   * Waits for the inner agents. An aborted call ends at once, while the agent that worked for it may still be stopping.
   */
  async finish(): Promise<void> {
    for (const queue of this.queues.values()) await queue;
    if (this.#faults.length > 0) throw this.#faults.splice(0)[0];
  }

  /** Gives the host's word on a call in doubt to the run that has it. An inner call's id starts with its run's key. */
  decide(root: Session, callId: string, decision: Settlement | 'retry'): Promise<void> {
    // A script's key begins with that of its agent, so it sorts after that.
    const key = nestedJournals(root)
      .map(([one]) => one)
      .sort()
      .findLast((one) => callId.startsWith(`${one}/`));
    const owner = key?.replace(/\/?run_code#\d+$/, '').replace(/#\d+$/, '');
    for (const [profile, first] of this.team)
      if (owner === '' ? profile === this.lead : owner === first)
        return this.open(key!, profile, root, root).decide(callId.slice(key!.length + 1), decision);
    return root.decide(callId, decision);
  }

  delegate(
    session: Session,
    delegation: Delegation,
    profile = this.lead,
    root = session,
  ): Promise<Delegated> {
    const others = (caller: Session, work: Delegation): Promise<Delegated> =>
      teamworkOf(profile).consult(this, work, { profile, session: caller, root });
    if (!profile.offering || !profile.core.registry.own.has(delegation.job.tool))
      return others(session, delegation);
    const answer = profile.offering
      .delegate(session, delegation, others, root)
      .catch((thrown: unknown) => this.stayPaused(session, delegation, thrown) ?? Promise.reject(thrown));
    this.queues.set(
      `${session.id} ${delegation.call}`,
      answer.catch(() => ({})),
    );
    return answer;
  }

  /** If an inner run cannot go on, as when its tool has changed, its call stays paused and `finish` throws the cause. */
  stayPaused(session: Session, { call }: Delegation, thrown: unknown): Delegated | undefined {
    const { interrupts } = session.call(call);
    if (!interrupts[0]) return undefined;
    this.#faults.push(thrown);
    return { interrupts };
  }

  open(
    key: string,
    profile: Profile,
    caller: Session,
    root: Session,
    listener?: (event: ToolEvent) => void,
  ): Session {
    return openNested(profile.core, {
      listener,
      root,
      caller,
      key,
      delegate: (inner, delegation) => this.delegate(inner, delegation, profile, root),
    });
  }
}
