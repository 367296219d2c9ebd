// An agent as a swarm's tool: its entry, the run that each call of it gets, and what that run is asked.

import { COMPILED, type CompiledMember, type MemberData } from '../compiled.js';
import type { Dependency, ManifestTool } from '../manifest.js';
import type { Delegation, Job, Session } from '../run/index.js';
import type { JsonSchema } from '../schema/schema.js';
import { placeholder } from '../secrets/finder.js';
import { UNLABELLED } from '../tool/inputs.js';
import { RegisteredTool, type ToolSpec } from '../tool/registered-tool.js';
import { requestOf } from './consult.js';
import type { Profile } from './profile.js';
import { read, write } from './state.js';
import { agentOf } from './team.js';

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
export function memberTool(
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
 * `first` is the key of the member's first run, which every `dependsOnAgent` shares. A call has a run of its own,
 * unless it is the first to ask just what that run was asked.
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
