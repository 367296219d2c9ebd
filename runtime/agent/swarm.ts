import { COMPILED, type CompiledMember } from '../compiled.js';
import type { Marker } from '../marker-types.js';
import { notCompiled } from '../tool/function-tool.js';
import { Agent } from './agent.js';
import { consult } from './consult.js';
import { memberKey, memberTool } from './member-tool.js';
import type { LanguageModel } from './model/protocol.js';
import type { AgentOptions } from './options.js';
import { profileOf } from './profile.js';
import { survey } from './team.js';

/** Options of a `Swarm`. */
export interface SwarmOptions extends Omit<AgentOptions, 'model'> {
  readonly agents?: readonly Agent[];
  /** Defaults to the first member's. */
  readonly model?: LanguageModel;
}

/** Options of `swarm.member`. */
export interface MemberOptions {
  /** Its dependencies. Each value reaches it as context, labelled with the marker's `arg`. */
  readonly use?: readonly Marker[];
  /** It always runs, and last, and what it gives is the swarm's reply. */
  readonly useAsFinalOutput?: boolean;
}

/** An agent whose tools are other agents. */
export class Swarm extends Agent {
  /** Those of `agents` that `member` has not yet given options. */
  readonly #listed = new Set<Agent>();

  constructor(options: SwarmOptions = {}) {
    super({ ...options, name: options.name ?? 'swarm' } as AgentOptions);
    Object.assign(profileOf(this)!, { memberKey, teamwork: { consult, survey } });
    const members = (options.agents ?? []).map((agent) => this.member(agent));
    for (const member of members) this.#listed.add(member);
  }

  /**
   * Adds an agent, or the one that a function makes, and returns it. One of `agents` is given the options.
   * @toolwright member
   */
  member<Member extends Agent>(agent: Member | (() => Member), options: MemberOptions = {}): Member {
    const made = typeof agent === 'function' ? agent() : agent;
    const swarm = profileOf(this)!;
    const member = profileOf(made);
    if (!member) throw new TypeError('A member must be an Agent, or a function that returns one.');
    const { use = [], useAsFinalOutput = false } = options;
    const compiled = COMPILED in use ? (use as unknown as CompiledMember) : undefined;
    if (!compiled && use.length > 0) throw notCompiled('swarm.member');

    const tool = memberTool(swarm, member, compiled, useAsFinalOutput);
    const { registry } = swarm.core;
    if (this.#listed.delete(made)) {
      const index = registry.tools.findIndex((other) => !other.origin.body && other.name === tool.name);
      registry.tools.splice(index, 1);
    } else if (swarm.members.has(tool.name)) {
      throw new Error(
        `${this.name} already has a member named ${tool.name}. Add each once, with its own name.`,
      );
    } else (member.swarms ??= []).push(swarm);
    registry.add([tool]);
    swarm.members.set(tool.name, member);
    return made;
  }
}
