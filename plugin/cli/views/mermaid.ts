import type { Graph, GraphNode } from './graph.js';

const BRACKETS: Readonly<Record<GraphNode['kind'], readonly [string, string]>> = {
  tool: ['[', ']'],
  external: ['[[', ']]'],
  secret: ['[(', ')]'],
  person: ['[/', '/]'],
  agent: ['{{', '}}'],
  rule: ['([', '])'],
};

/** Anything that Mermaid could read as syntax, markup or a directive becomes an entity. */
function quoted(text: string): string {
  return `"${text.replace(/[^\p{L}\p{N} _.,?!'-]/gu, (character) => `#${character.codePointAt(0)};`) || ' '}"`;
}

export function mermaidOf({ nodes, edges }: Graph): string {
  return [
    'flowchart LR',
    ...nodes.map(({ key, label, kind, tool }) => {
      const text = tool?.effects?.length ? `${label} - ${tool.effects.join(', ')}` : label;
      return `  ${key}${BRACKETS[kind][0] + quoted(text) + BRACKETS[kind][1]}`;
    }),
    ...edges.map(
      ({ from, to, label, carries }) => `  ${from} ${carries ? '-->' : '-.->'}|${quoted(label)}| ${to}`,
    ),
    ...nodes
      .filter(({ tool }) => tool?.destructive)
      .map(({ key }) => `  style ${key} stroke:#c2410c,stroke-width:2px`),
    '',
  ].join('\n');
}
