import { type Profile, profileOf } from './profile.js';

/** Every agent that an invocation may come to use. Making one refuses bad wiring, before any model is called. */
export class Team {
  /** By agent, a name that no other in the team has, and that a restart does not change. */
  readonly keys = new Map<Profile, string>();

  constructor(lead: Profile, grants: number) {
    this.#survey(lead, []);
    for (const agent of this.keys.keys()) agent.offer(agent.core.grants(grants));
  }

  /** An agent that joined while the invocation was paused has only its name. */
  keyOf(agent: Profile): string {
    return this.keys.get(agent) ?? agent.name;
  }

  /** The agent that a `dependsOnAgent` of `owner` means. A name is that of a fellow member of a swarm. */
  resolve(owner: Profile, reference: unknown): Profile {
    const isName = typeof reference === 'string';
    const agent = isName ? owner.memberNamed?.(reference, this) : agentOf(reference);
    if (agent) return agent;
    throw new Error(
      `${owner.name} depends on ${isName ? `the agent "${reference}", which is in none of its swarms` : 'what is not an Agent'}.`,
    );
  }

  #survey(agent: Profile, path: readonly Profile[]): void {
    const onward = [...path, agent];
    if (path.includes(agent)) {
      const names = onward.slice(path.indexOf(agent)).map(({ name }) => name);
      throw new Error(`Agents form a cycle: ${names.join(' -> ')}.`);
    }
    const denier = path.find(({ options }) => options.destructive === 'deny');
    if (denier) refuseDestructive(agent, denier);
    if (!this.keys.has(agent)) {
      const namesakes = [...this.keys.keys()].filter(({ name }) => name === agent.name).length;
      this.keys.set(agent, namesakes > 0 ? `${agent.name}~${namesakes + 1}` : agent.name);
    } else if (!denier) return;
    for (const member of agent.members.values()) this.#survey(member, onward);
    for (const reference of agent.references) this.#survey(this.resolve(agent, reference), onward);
  }
}

/** An agent that may hold no destructive tool must not reach one through another. */
function refuseDestructive(agent: Profile, denier: Profile): void {
  const tool = agent.core.registry.tools.find(({ entry }) => entry.destructive);
  if (!tool) return;
  throw new Error(
    `${tool.name} of ${agent.name} is destructive, and ${denier.name} has destructive: 'deny'.`,
  );
}

/** The profile of an agent, or of what a thunk gives. */
export function agentOf(reference: unknown): Profile | undefined {
  return profileOf(typeof reference === 'function' ? reference() : reference);
}
