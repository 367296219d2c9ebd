import { escape } from 'html-escaper';
import type { Manifest, ManifestTool } from '../../../runtime/manifest.js';
import { namerFor } from '../manifests.js';
import { graphOf } from './graph.js';
import { svgOf } from './svg.js';
import { hiddenParameters, traitsOf } from './table.js';
import { counted } from './words.js';

const STYLE = `
body { margin: 0 auto; padding: 24px; max-width: 1200px; font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff }
h1 { margin: 0; font-size: 22px } h2 { margin: 0; font-size: 16px } p { margin: 4px 0 }
h2, pre, li, svg text { font-family: ui-monospace, 'DejaVu Sans Mono', monospace }
.note, summary { color: #5b6675 } summary { cursor: pointer }
figure { margin: 16px 0; overflow: auto; border: 1px solid #d9dee5; border-radius: 8px; background: #f8fafc }
svg { display: block; margin: auto } svg text { font-size: 13px; text-anchor: middle; fill: #1c2430 }
svg .caption, .edge text { font-size: 11px; fill: #5b6675 }
.edge path { fill: none; stroke: #64748b; stroke-width: 1.3 } marker { fill: #64748b } .order path { stroke-dasharray: 5 4 }
.edge text { paint-order: stroke; stroke: #f8fafc; stroke-width: 6px }
.node rect { fill: #fff; stroke: #2563eb; stroke-width: 1.4 } a:hover rect { fill: #eff6ff }
.destructive rect { stroke: #c2410c; stroke-width: 2.2 } .external rect { stroke: #64748b; stroke-dasharray: 4 3 }
.secret rect { fill: #fef9c3; stroke: #a16207 } .person rect { fill: #dcfce7; stroke: #15803d } .agent rect { fill: #f3e8ff; stroke: #7e22ce }
section { margin: 12px 0; padding: 12px 16px; border: 1px solid #d9dee5; border-radius: 8px } section:target { border-color: #2563eb }
ul { margin: 4px 0; padding-left: 20px; font-size: 13px }
.schemas { display: grid; grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); gap: 16px }
pre { margin: 4px 0; padding: 8px; max-height: 320px; white-space: pre-wrap; overflow: auto; font-size: 12px; background: #f8fafc }
`;

function sectionOf(key: string, tool: ManifestTool, facts: readonly string[]): string {
  const schema = (title: string, value: unknown): string =>
    value === undefined
      ? ''
      : `<details open><summary>${title}</summary><pre>${escape(JSON.stringify(value, null, 2))}</pre></details>`;
  return `<section id="${key}"><h2>${escape(tool.name)}</h2><p>${escape(tool.description)}</p>
<ul>${facts.map((line) => `<li>${escape(line)}</li>`).join('')}</ul>
<div class="schemas">${schema('Input', tool.inputSchema)}${schema('Output', tool.outputSchema)}</div></section>`;
}

/** One page that needs no script and no network. */
export function pageOf(manifest: Manifest): string {
  const graph = graphOf(manifest);
  const nameOf = namerFor(manifest);
  const sections = graph.nodes.flatMap(({ key, tool }) =>
    tool
      ? sectionOf(key, tool, [
          ...hiddenParameters(tool, nameOf),
          ...traitsOf(tool),
          ...(tool.effects ?? []).map((effect) => `effect: ${effect}`),
        ])
      : [],
  );
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tools</title><style>${STYLE}</style></head>
<body><h1>${counted(manifest.tools.length, 'tool')}</h1>
<p class="note">A solid arrow carries a value that the model does not supply. A dashed one only orders or checks. Click a tool for its schemas.</p>
<figure>${svgOf(graph)}</figure>
${sections.join('\n')}
</body></html>
`;
}
