import { hash } from 'node:crypto';
import type { ToolData, Wiring } from '../../runtime/compiled.js';
import type { Dependency, InterruptDependency, ManifestTool } from '../../runtime/manifest.js';
import { holdsFreeText } from '../../runtime/schema/free-text.js';
import { derivedTags } from '../../runtime/tool/permissions.js';
import { type CheckedTool, isRepeatable } from '../check/tool.js';
import type { Links } from '../check/wiring.js';
import type { Edge } from '../declarations.js';
import type { Contract } from './contract.js';

export function dependenciesOf(
  edges: readonly Edge[],
  links: Links,
  interrupts: ReadonlyMap<Edge, InterruptDependency>,
): Dependency[] {
  return edges.map((edge): Dependency => {
    const tool = links.get(edge)?.id ?? '';
    switch (edge.kind) {
      case 'tool': {
        const { resultScope, revisionPolicy, anyOf } = edge;
        return {
          kind: 'tool',
          arg: edge.arg.value,
          tool,
          resultScope,
          ...(revisionPolicy && { revisionPolicy }),
          ...(anyOf && { anyOf }),
        };
      }
      case 'agent':
        return { kind: 'agent', arg: edge.arg.value, agent: edge.agent };
      case 'privateData':
        return { kind: 'privateData', arg: edge.arg.value, key: edge.key };
      case 'interrupt':
        return interrupts.get(edge)!;
      case 'producerReference':
        return {
          kind: edge.kind,
          path: edge.path.value,
          tool,
          ...(edge.from && { from: edge.from.value }),
          ...(edge.anyOf && { anyOf: edge.anyOf }),
        };
      default:
        return { kind: edge.kind, tool, timing: edge.timing, instanceControl: edge.instanceControl };
    }
  });
}

export function wiringOf(links: Links): Wiring {
  const found = [...links.values()].filter((link) => link !== undefined);
  const byName = [...new Set(found.filter(({ isByName }) => isByName).map(({ id }) => id))];
  return {
    ...(found.length > 0 && { names: Object.fromEntries(found.map(({ id, name }) => [id, name])) }),
    ...(byName.length > 0 && { byName }),
  };
}

/** The JSON text that a hash is made from. The order of fields, union members and literals changes no contract. */
function hashedText(value: unknown): string {
  // A replacer is slow, and most values here are the strings of `required` and `enum`.
  return typeof value === 'object' ? JSON.stringify(value, sorted) : JSON.stringify(value);
}

function sorted(keyword: string, value: unknown): unknown {
  if (typeof value !== 'object' || !value) return value;
  if (Array.isArray(value)) return /^(?:required|enum|anyOf)$/.test(keyword) ? byText(value) : value;
  return keyword === 'properties' || keyword === '$defs' ? byKey(value as Record<string, unknown>) : value;
}

function byText(items: readonly unknown[]): unknown[] {
  const texts = items.map((item) => ({ item, text: hashedText(item) }));
  return texts.sort((a, b) => (a.text < b.text ? -1 : 1)).map(({ item }) => item);
}

function byKey(object: Record<string, unknown>): object {
  // Without a prototype, `__proto__` is an ordinary key, and the engine makes no class for each set of keys.
  const copy = Object.create(null) as Record<string, unknown>;
  for (const key of Object.keys(object).sort()) copy[key] = object[key];
  return copy;
}

export function toolDataOf(tool: CheckedTool, contract: Contract, id: string, links: Links): ToolData {
  const { declaration } = tool;
  const { permissions, metadata, mcpMeta, method, title, traits, behaviour } = declaration;
  const derived = derivedTags(permissions, declaration.destructive ?? false);
  const dependencies = dependenciesOf(declaration.edges, links, tool.interrupts);
  const wiring = wiringOf(links);
  const preconditions = [...new Set(declaration.preconditions.map(({ rule }) => rule))];
  const flags = {
    destructive: derived.includes('destructive'),
    dryRunCapable: declaration.dryRunCapable !== undefined,
    ...(declaration.alwaysExecute && { alwaysExecute: true as const }),
    ...(declaration.finalTool && { finalTool: true as const }),
    ...(traits.idempotent && { idempotent: true }),
    ...(traits.openWorld !== undefined && { openWorld: traits.openWorld }),
    ...(traits.untrusted && { untrusted: true }),
    ...(traits.withhold && { withhold: true }),
    ...(traits.needsApproval && { needsApproval: traits.needsApproval }),
  };
  // Edges count by name and in no order, as an id holds a path and markers may be written in any order.
  const edges = dependencies.map((one) =>
    JSON.stringify({ ...one, prompt: undefined, tool: 'tool' in one ? wiring.names?.[one.tool] : undefined }),
  );
  const output = declaration.output.kind === 'schema' ? declaration.output.schema : contract.output?.exact;
  const injected = Object.entries(contract.data.injected ?? {}).map(hashedText);
  const terms = [contract.input.exact, output, injected.sort(), edges.sort(), permissions, flags];
  // A rule's words are prose, so only the number of rules counts.
  if (preconditions.length > 0) terms.push([`${preconditions.length} preconditions`]);
  const entry: ManifestTool = {
    id,
    name: declaration.name.value,
    ...(title && { title }),
    description: declaration.description,
    hash: hash('sha256', hashedText(terms)).slice(0, 16),
    inputSchema: contract.input.published,
    ...(contract.output && { outputSchema: contract.output.published }),
    ...(declaration.output.kind === 'schema' && { outputUnchecked: true }),
    permissions,
    ...(declaration.declaresPermissions &&
      permissions.every((name) => name === 'read') && { declaredReadOnly: true }),
    tags: [...new Set([...derived, ...declaration.tags])],
    ...flags,
    ...(declaration.destructive === false && !flags.destructive && { nonDestructive: true }),
    ...(traits.idempotent === false && { idempotent: false }),
    ...(traits.untrusted === false && { untrusted: false }),
    ...(traits.timeoutMs && { timeoutMs: traits.timeoutMs }),
    // A toolset's default passes over the tools that must not run twice.
    ...(traits.retries && isRepeatable(declaration) && { retries: traits.retries }),
    ...(Object.keys(metadata).length > 0 && { metadata }),
    ...(mcpMeta && { mcpMeta }),
    ...(method && { toolset: id.slice(0, id.lastIndexOf(`.${method.name}`)) }),
    dependencies,
    ...(preconditions.length > 0 && { preconditions }),
    effects: [...behaviour.effects.keys()].sort(),
    ...(behaviour.returnsFetched && holdsFreeText(contract.output?.exact) && { returnsFetchedText: true }),
  };
  return { entry, ...contract.data, ...wiring };
}
