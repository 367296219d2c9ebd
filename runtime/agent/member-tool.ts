import { COMPILED, type CompiledMember, type MemberData } from '../compiled.js';
import type { Dependency, ManifestTool } from '../manifest.js';
import type { JsonSchema } from '../schema/schema.js';
import { UNLABELLED } from '../tool/inputs.js';
import { RegisteredTool, type ToolSpec } from '../tool/registered-tool.js';
import type { Profile } from './profile.js';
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
