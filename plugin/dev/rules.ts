// What the runtime enforces around a tool's calls, in words for a person.

import type { Dependency, ManifestTool } from '../../runtime/manifest.js';
import { isWayOut } from '../../runtime/run/untrusted.js';
import type { Edge } from '../../runtime/tool/graph.js';
import { alternativesOf, UNLABELLED } from '../../runtime/tool/inputs.js';
import type { ToolboxOptions } from '../../runtime/toolbox-options.js';
import type { Badge } from './api.js';

export type Policies = Pick<ToolboxOptions, 'destructive' | 'untrusted'>;

function isAlwaysApproved(tool: ManifestTool, policies: Policies): boolean {
  return tool.needsApproval === true || (tool.destructive && policies.destructive !== 'allow');
}

export function badgesOf(tool: ManifestTool, policies: Policies, isOffered: boolean): Badge[] {
  const asks = isAlwaysApproved(tool, policies) || tool.dependencies.some(({ kind }) => kind === 'interrupt');
  const badges: [unknown, string, Badge['tone']][] = [
    ...tool.permissions.map((name): [true, string, Badge['tone']] => [
      true,
      name,
      name === 'read' ? 'plain' : 'info',
    ]),
    [tool.destructive, 'destructive', 'bad'],
    [asks, 'asks a person', 'good'],
    [!asks && tool.needsApproval, 'may ask a person', 'good'],
    [tool.untrusted, 'untrusted', 'warn'],
    [tool.openWorld, 'open world', 'warn'],
    [tool.idempotent, 'idempotent', 'plain'],
    [!isOffered, 'not offered', 'bad'],
  ];
  return badges.flatMap(([applies, text, tone]) => (applies ? [{ text, tone }] : []));
}

/** `strangers` are the untrusted tools beside it. Names stand between backticks, which the page shows as code. */
export function rulesOf(
  tool: ManifestTool,
  nameOf: (id: string) => string,
  policies: Policies,
  strangers: readonly string[],
): string[] {
  const edges = tool.dependencies.filter((edge) => 'tool' in edge);
  const isApproved = isAlwaysApproved(tool, policies);
  const isGuarded = strangers[0] && policies.untrusted !== 'allow' && isWayOut(tool, false);
  const guard = policies.untrusted === 'deny' ? 'a call is refused' : 'a person must approve each call';
  return [
    ...new Set(tool.dependencies.map((edge) => ruleOf(edge, edges, nameOf))),
    ...(tool.preconditions ?? []).map((rule) => `It runs only if this holds: ${rule}`),
    tool.fixed?.[0] && `The host fixes ${tool.fixed.map((name) => `\`${name}\``).join(', ')}.`,
    isApproved && 'A person must approve each call.',
    !isApproved && tool.needsApproval && 'A person must approve the calls that its `needsApproval` picks.',
    isGuarded && `Once a model has read ${strangers.map((name) => `\`${name}\``).join(' or ')}, ${guard}.`,
    tool.untrusted && 'Strangers write its results and errors.',
    tool.withhold && 'A model is shown only the handle of its result.',
    tool.dryRunCapable && 'In a dry run it gives a plan.',
    tool.finalTool && "Its result ends an agent's invocation.",
    tool.alwaysExecute && 'An agent must call it before it finishes.',
    tool.timeoutMs && `A call may take ${tool.timeoutMs} ms.`,
    tool.retries && `A call that fails is tried up to ${tool.retries + 1} times.`,
    tool.effects?.[0] &&
      `The build found these effects: ${tool.effects.map((name) => `\`${name}\``).join(', ')}.`,
  ].filter((rule): rule is string => typeof rule === 'string' && rule !== '');
}

function ruleOf(edge: Dependency, edges: readonly Edge[], nameOf: (id: string) => string): string {
  if (edge.kind === 'privateData')
    return `\`${edge.arg}\` is the private value \`${edge.key}\`, which no model sees.`;
  if (edge.kind === 'agent') return `\`${edge.arg}\` is the answer of the agent \`${edge.agent}\`.`;
  if (edge.kind === 'interrupt') return `\`${edge.arg}\` is a person's answer to “${edge.prompt}”`;
  const other = alternativesOf(edge, edges)
    .map(({ tool }) => `\`${nameOf(tool)}\``)
    .join(' or ');
  if (edge.kind === 'tool')
    return edge.arg[0] === UNLABELLED
      ? `It runs after ${other}.`
      : `\`${edge.arg}\` is a result of ${other}.`;
  if (edge.kind === 'producerReference') {
    const sources = alternativesOf(edge, edges).map(
      ({ from, tool }) => `${from ? `the \`${from}\` of` : 'a value in'} a result of \`${nameOf(tool)}\``,
    );
    return `\`${edge.path}\` must be ${sources.join(', or ')}.`;
  }
  const calls = edge.instanceControl === 'all' ? 'all calls' : 'a call';
  return edge.kind === 'awaitFor'
    ? `It runs ${edge.timing} ${calls} of ${other}.`
    : `The model must plan again ${edge.timing} ${calls} of ${other}.`;
}
