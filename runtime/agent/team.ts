import { type Profile, profileOf } from './profile.js';

/** Every agent that an invocation may come to use, with a name that no other has and that a restart does not change. */
export type Team = ReadonlyMap<Profile, string>;

/** The key of an agent's inner run. An agent that joined during a pause is not in `team`, and goes by its name. */
export function keyOf(team: Team, agent: Profile): string {
  return team.get(agent) ?? agent.name;
}

/** The agent that a `dependsOnAgent` of `owner` means. A name is that of a fellow member of a swarm. */
export function resolve(team: Team, owner: Profile, reference: unknown): Profile {
  const { swarms = [] } = owner;
  const near = [owner, ...swarms.filter((swarm) => team.has(swarm)), ...swarms];
  const isName = typeof reference === 'string';
  const agent = isName
    ? near.flatMap(({ members }) => [...members.values()]).find(({ name }) => name === reference)
    : agentOf(reference);
  if (agent) return agent;
  throw new Error(
    isName
      ? `${owner.name} depends on the agent "${reference}", but is in no swarm with a member of that name.`
      : `${owner.name} has a dependsOnAgent that gives no Agent.`,
  );
}

/** Adds the agents that `agent` reaches, and refuses bad wiring. `path` leads to it from the team's first agent. */
export function survey(team: Map<Profile, string>, agent: Profile, path: readonly Profile[]): void {
  const onward = [...path, agent];
  if (path.includes(agent)) {
    const names = onward.slice(path.indexOf(agent)).map(({ name }) => name);
    throw new Error(`Agents form a cycle: ${names.join(' -> ')}.`);
  }
  const denier = path.find(({ options }) => options.destructive === 'deny');
  if (denier) refuseDestructive(agent, denier);
  if (!team.has(agent)) {
    const namesakes = [...team.keys()].filter(({ name }) => name === agent.name).length;
    team.set(agent, namesakes > 0 ? `${agent.name}~${namesakes + 1}` : agent.name);
  } else if (path[0] && !denier) return;
  for (const member of agent.members.values()) survey(team, member, onward);
  for (const reference of agent.references) survey(team, resolve(team, agent, reference), onward);
}

/** An agent that may hold no destructive tool must not reach one through another. */
function refuseDestructive(agent: Profile, denier: Profile): void {
  const tool = agent.core.registry.tools.find(({ entry }) => entry.destructive);
  if (!tool) return;
  throw new Error(
    `${tool.name} of ${agent.name} is destructive, and ${denier.name} has destructive: 'deny'. Leave it out.`,
  );
}

/** The profile of an agent, or of what a thunk gives. */
export function agentOf(reference: unknown): Profile | undefined {
  return profileOf(typeof reference === 'function' ? reference() : reference);
}
