import dagre from '@dagrejs/dagre';
import { escape } from 'html-escaper';
import type { Graph } from './graph.js';

/** The page sets labels in a monospaced font, so their width is known without a browser. */
const CHARACTER_WIDTH = 7.9;
const NODE_HEIGHT = 44;
const MAX_LABEL = 40;

interface Placed {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly points: readonly { readonly x: number; readonly y: number }[];
}

const shortened = (label: string): string =>
  label.length > MAX_LABEL ? `${label.slice(0, MAX_LABEL - 1)}…` : label;

/** Leaves and enters the boxes level, at their sides, so that it passes behind none of their neighbours. */
function curve(from: Placed, bends: Placed['points'], to: Placed): string {
  const stops = [{ x: from.x + from.width / 2, y: from.y }, ...bends, { x: to.x - to.width / 2, y: to.y }];
  return stops
    .map(({ x, y }, index) => {
      const last = stops[index - 1];
      return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join('');
}

export function svgOf({ nodes, edges }: Graph): string {
  const layout = new dagre.graphlib.Graph({ multigraph: true });
  layout.setGraph({ rankdir: 'LR', nodesep: 22, ranksep: 56, marginx: 16, marginy: 16 });
  const captions = nodes.map(({ kind, tool }) =>
    tool
      ? [...tool.permissions, ...(tool.destructive ? ['destructive'] : []), ...(tool.effects ?? [])].join(
          ', ',
        )
      : kind,
  );
  nodes.forEach(({ key, label }, index) => {
    const length = Math.max(shortened(label).length, captions[index]!.length * 0.85);
    layout.setNode(key, { width: length * CHARACTER_WIDTH + 28, height: NODE_HEIGHT });
  });
  edges.forEach(({ from, to, label }, index) => {
    layout.setEdge(
      from,
      to,
      { width: shortened(label).length * CHARACTER_WIDTH * 0.85, height: 14, labelpos: 'c' },
      String(index),
    );
  });
  if (nodes.length > 0) dagre.layout(layout);

  const arrows = edges.map(({ from, to, label, carries }, index) => {
    const { points, x, y } = layout.edge(from, to, String(index)) as Placed;
    const path = curve(layout.node(from) as Placed, points.slice(1, -1), layout.node(to) as Placed);
    return `<g class="edge${carries ? '' : ' order'}"><path d="${path}" marker-end="url(#arrow)"/><text x="${x}" y="${y + 4}">${escape(shortened(label))}</text></g>`;
  });
  const boxes = nodes.map(({ key, label, kind, tool }, index) => {
    const { x, y, width } = layout.node(key) as Placed;
    const box =
      `<g class="node ${kind}${tool?.destructive ? ' destructive' : ''}" transform="translate(${x},${y})"><title>${escape(label)}</title>` +
      `<rect x="${-width / 2}" y="${-NODE_HEIGHT / 2}" width="${width}" height="${NODE_HEIGHT}" rx="${tool ? 6 : 22}"/>` +
      `<text y="-2">${escape(shortened(label))}</text><text class="caption" y="13">${escape(captions[index]!)}</text></g>`;
    return tool ? `<a href="#tool-${escape(tool.name)}">${box}</a>` : box;
  });
  const { width = 0, height = 0 } = layout.graph() as { width?: number; height?: number };
  const marker =
    '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>';
  return `<svg width="${Math.ceil(width)}" height="${Math.ceil(height)}" viewBox="0 0 ${Math.ceil(width)} ${Math.ceil(height)}" aria-label="Dependency graph"><defs>${marker}</defs>${arrows.join('')}${boxes.join('')}</svg>`;
}
