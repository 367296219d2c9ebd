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
    const near = [owner, ...owner.swarms.filter((swarm) => this.keys.has(swarm)), ...owner.swarms];
    const agent = agentOf(reference, near);
    if (agent) return agent;
    throw new Error(
      typeof reference === 'string'
        ? `${owner.name} depends on the agent "${reference}", but is in no swarm with a member of that name.`
        : `${owner.name} has a dependsOnAgent that gives no Agent.`,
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
    `${tool.name} of ${agent.name} is destructive, and ${denier.name} has destructive: 'deny'. Leave it out.`,
  );
}

/** The agent behind an agent, a thunk of one, or the name of a member of one of `swarms`. */
export function agentOf(reference: unknown, swarms: readonly Profile[]): Profile | undefined {
  if (typeof reference !== 'string')
    return profileOf(typeof reference === 'function' ? reference() : reference);
  return swarms.flatMap(({ members }) => [...members.values()]).find(({ name }) => name === reference);
}
