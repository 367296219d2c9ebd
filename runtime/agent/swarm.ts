// A swarm makes each member a tool. This file has that tool's entry, the run that each call of it gets, and what that
// run is asked.

import { COMPILED, type CompiledMember, type MemberData } from '../compiled.js';
import type { Dependency, ManifestTool } from '../manifest.js';
import type { Marker } from '../marker-types.js';
import type { Delegation, Job, Session } from '../run/index.js';
import type { JsonSchema } from '../schema/schema.js';
import { placeholder } from '../secrets/finder.js';
import { notCompiled } from '../tool/function-tool.js';
import { UNLABELLED } from '../tool/inputs.js';
import { RegisteredTool, type ToolSpec } from '../tool/registered-tool.js';
import { Agent } from './agent.js';
import { consult, requestOf } from './consult.js';
import type { LanguageModel } from './model/protocol.js';
import type { AgentOptions } from './options.js';
import { type Profile, profileOf } from './profile.js';
import { read, write } from './state.js';
import { agentOf, survey } from './team.js';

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

const INPUT: JsonSchema = {
  type: 'object',
  properties: {
    prompt: {
      type: 'string',
      description: "What this agent should do. It is given the user's request in any case.",
    },
  },
  additionalProperties: false,
};

/** An agent as a swarm's tool. It has no body: the swarm's delegator does its work. */
function memberTool(
  swarm: Profile,
  member: Profile,
  use: CompiledMember | undefined,
  isFinal: boolean,
): RegisteredTool {
  const name = member.name.replace(/[^\w-]+/g, '_').slice(0, 64);

  function spec(): ToolSpec {
    const { dependencies = [], ...wiring } = (use ? JSON.parse(use.data) : {}) as Partial<MemberData>;
    const entry: ManifestTool = {
      id: `${swarm.name}#${name}`,
      name,
      description: member.options.description ?? `Ask the agent ${member.name}.`,
      hash: 'member',
      inputSchema: structuredClone(INPUT),
      outputSchema: {},
      // The member's own tools are held to the grants, the dry run and approval.
      permissions: [],
      tags: [],
      destructive: false,
      dryRunCapable: false,
      // An agent is never asked again to bring its answer up to date.
      idempotent: false,
      ...(isFinal && { finalTool: true, alwaysExecute: true }),
      // It may depend on a member that joins later.
      get dependencies() {
        return [
          ...dependencies.map((edge) => asSwarmEdge(edge, use!, swarm)),
          ...impliedEdges(member, swarm),
        ];
      },
    };
    const args = dependencies.flatMap((edge) => ('arg' in edge ? [[edge.arg, { schema: {} }]] : []));
    return { ...wiring, entry, injected: Object.fromEntries(args) };
  }

  return new RegisteredTool({ name, spec, live: use ?? {} });
}

/** A fellow member is a producer like any other, so it runs with its own dependencies and the model knows of it. */
function asSwarmEdge(edge: Dependency, use: CompiledMember, swarm: Profile): Dependency {
  if (edge.kind !== 'agent') return edge;
  const tool = toolOf(use.agents![edge.arg], swarm);
  return tool ? { kind: 'tool', arg: edge.arg, tool, resultScope: 'invocation' } : edge;
}

/**
 * A member's tool may depend on a fellow member that has dependencies of its own. Only the swarm can supply those, so
 * these edges make it run that fellow first.
 */
function impliedEdges(member: Profile, swarm: Profile): Dependency[] {
  const needed = new Set(member.references.map((reference) => toolOf(reference, swarm)));
  return swarm.core.registry.tools
    .filter(({ name, origin }) => needed.has(name) && COMPILED in origin.live)
    .map(({ name }) => ({ kind: 'tool', arg: UNLABELLED + name, tool: name, resultScope: 'invocation' }));
}

function toolOf(reference: unknown, swarm: Profile): string | undefined {
  const agent = agentOf(reference);
  return [...swarm.members].find(([, member]) => member === agent || member.name === reference)?.[0];
}

/**
 * The key of the run in which a member works for a call. `first` is the key of its first run, which every
 * `dependsOnAgent` shares. A call gets a run of its own, unless it is the member's first and asks what that run was asked.
 */
export function memberKey(first: string, { call, job }: Delegation, session: Session, root: Session): string {
  const known = read(session, `member:${call}`);
  if (known) return known;
  const { graph, rank } = session.call(call);
  const prompt = memberPrompt(session, job, graph.entry(job.tool)!);
  let key = first;
  if (read(root, `prompt:${first}`) !== prompt || rank !== 1) {
    for (let count = 2; read(root, `prompt:${key}`) !== undefined; count++) key = `${first}#${count}`;
    write(root, `prompt:${key}`, prompt);
  }
  write(session, `member:${call}`, key);
  return key;
}

/** The swarm's request, what its model adds, and each injected value as JSON under its label. */
function memberPrompt(session: Session, job: Job, { dependencies }: ManifestTool): string {
  const { args, injected } = job;
  const { prompt } = args.json as { prompt?: string };
  const context = dependencies.flatMap((edge) => {
    if (!('arg' in edge) || edge.arg.startsWith(UNLABELLED)) return [];
    const sealed = injected.find(([arg]) => arg === edge.arg)?.[1];
    const value = edge.kind === 'privateData' ? placeholder(edge.key) : (sealed?.json ?? null);
    return `${edge.arg}: ${JSON.stringify(value)}`;
  });
  const request = read(session, 'request')?.prompt;
  return (
    [
      request,
      prompt && request ? `Your part: ${prompt}` : prompt,
      context[0] && `Context:\n${context.join('\n')}`,
    ]
      .filter(Boolean)
      .join('\n\n') || requestOf(session, job)
  );
}
