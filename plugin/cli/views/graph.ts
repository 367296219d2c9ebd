import type { Dependency, Manifest, ManifestTool } from '../../../runtime/manifest.js';
import { namerFor } from '../manifests.js';
import { argumentsFor } from './given.js';

export interface GraphNode {
  /** A generated identifier, which needs no escaping in Mermaid or SVG. */
  readonly key: string;
  readonly label: string;
  readonly kind: 'tool' | 'external' | 'secret' | 'person' | 'agent' | 'rule';
  readonly tool?: ManifestTool;
}

export interface GraphEdge {
  readonly from: string;
  readonly to: string;
  readonly label: string;
  /** Whether a value travels along it; otherwise it only orders or checks. */
  readonly carries: boolean;
}

export interface Graph {
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
}

/** Arrows run from what comes first to what waits for it. */
export function graphOf(manifest: Manifest): Graph {
  const nameOf = namerFor(manifest);
  const argumentsOf = argumentsFor(manifest);
  const nodes = new Map<string, GraphNode>();
  const keyOf = (identity: string, node: Omit<GraphNode, 'key'>): string => {
    if (!nodes.has(identity)) nodes.set(identity, { key: `n${nodes.size}`, ...node });
    return nodes.get(identity)!.key;
  };
  const keys = manifest.tools.map((tool) => keyOf(tool.id, { label: tool.name, kind: 'tool', tool }));
  const edgeOf = (dependency: Dependency, to: string): GraphEdge => {
    const carrying = (from: string, label: string): GraphEdge => ({ from, to, label, carries: true });
    if (dependency.kind === 'privateData')
      return carrying(
        keyOf(`secret ${dependency.key}`, { label: dependency.key, kind: 'secret' }),
        dependency.arg,
      );
    if (dependency.kind === 'agent')
      return carrying(
        keyOf(`agent ${dependency.agent}`, { label: dependency.agent, kind: 'agent' }),
        dependency.arg,
      );
    if (dependency.kind === 'interrupt')
      return carrying(
        keyOf(`person ${to} ${dependency.arg}`, { label: dependency.prompt, kind: 'person' }),
        dependency.arg,
      );
    const other = keyOf(dependency.tool, { label: nameOf(dependency.tool), kind: 'external' });
    if (dependency.kind === 'tool') {
      const naming = argumentsOf(dependency.tool) ?? ['handle'];
      return carrying(other, naming[0] ? `${dependency.arg} by ${naming.join(', ')}` : dependency.arg);
    }
    if (dependency.kind === 'producerReference')
      return { from: other, to, label: `reference ${dependency.path}`, carries: false };
    const label = `${dependency.kind === 'awaitFor' ? 'await' : 'reevaluate'} ${dependency.instanceControl}`;
    return dependency.timing === 'after'
      ? { from: other, to, label, carries: false }
      : { from: to, to: other, label, carries: false };
  };
  const ruleOf = (rule: string, to: string): GraphEdge => {
    const from = keyOf(`rule ${rule}`, { label: rule, kind: 'rule' });
    return { from, to, label: 'precondition', carries: false };
  };
  const edges = manifest.tools.flatMap(({ dependencies, preconditions = [] }, index) => [
    ...dependencies.map((dependency) => {
      const edge = edgeOf(dependency, keys[index]!);
      return 'anyOf' in dependency ? { ...edge, label: `${edge.label}, any one` } : edge;
    }),
    ...preconditions.map((rule) => ruleOf(rule, keys[index]!)),
  ]);
  return { nodes: [...nodes.values()], edges };
}
