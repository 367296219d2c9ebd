import type { Dependency, Manifest, ManifestTool } from '../../../runtime/manifest.js';
import { namerFor } from '../manifests.js';
import { argumentsFor, givenTo } from './given.js';
import { bytesOf, sentFor, sizeOf } from './sent.js';
import { counted, printable } from './words.js';

const HEADINGS = ['TOOL', 'THE MODEL GIVES', 'HIDDEN', 'PERMISSIONS', 'EFFECTS', 'SENT'];

function hiddenParameters(tool: ManifestTool, nameOf: (id: string) => string): string[] {
  const sourceOf = (dependency: Dependency): string[] => {
    if (dependency.kind === 'tool') return [`${dependency.arg} ← ${nameOf(dependency.tool)}`];
    if (dependency.kind === 'agent') return [`${dependency.arg} ← agent ${dependency.agent}`];
    if (dependency.kind === 'privateData') return [`${dependency.arg} ← secret ${dependency.key}`];
    return dependency.kind === 'interrupt' ? [`${dependency.arg} ← person (${dependency.inputType})`] : [];
  };
  return [...tool.dependencies.flatMap(sourceOf), ...(tool.dryRunCapable ? ['dryRun ← host'] : [])];
}

function traitsOf(tool: ManifestTool): string[] {
  return [
    tool.destructive && 'destructive',
    tool.needsApproval && (tool.needsApproval === true ? 'needs approval' : 'may need approval'),
    tool.idempotent && 'idempotent',
    tool.openWorld && 'open world',
    tool.untrusted && 'untrusted',
    tool.withhold && 'withheld',
    tool.timeoutMs && `timeout ${tool.timeoutMs} ms`,
    tool.retries && `retries ${tool.retries}`,
  ].filter((trait) => typeof trait === 'string');
}

export function toolTable(manifest: Manifest): string {
  const nameOf = namerFor(manifest);
  const argumentsOf = argumentsFor(manifest);
  const { definitions, mcp } = sentFor(manifest);
  // A cell has one line for each of its items.
  const rows = manifest.tools.map((tool, at) => {
    const permissions = [...tool.permissions, ...traitsOf(tool).map((trait) => `(${trait})`)];
    const cells = [
      [tool.name],
      givenTo(tool, argumentsOf),
      hiddenParameters(tool, nameOf),
      permissions,
      tool.effects ?? ['unknown'],
      [`${bytesOf(definitions[at]!)} B`],
    ];
    return cells.map((cell) => (cell.length === 0 ? ['-'] : cell.map(printable)));
  });
  const lines = [
    HEADINGS,
    ...rows.flatMap((cells) =>
      Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
        cells.map((cell) => cell[line] ?? ''),
      ),
    ),
  ];
  const widths = HEADINGS.map((_, column) =>
    lines.reduce((width, line) => Math.max(width, line[column]!.length), 0),
  );
  const text = lines.map((line) =>
    line
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join('  ')
      .trimEnd(),
  );
  const totals = `A model is sent ${sizeOf(definitions)}; over MCP up to ${sizeOf(mcp)}.`;
  const rules = manifest.tools.flatMap(({ name, preconditions = [] }) =>
    preconditions.map((rule) => printable(`  ${name}: ${rule}`)),
  );
  if (rules.length > 0) text.push('', 'Preconditions:', ...rules);
  return `${text.join('\n')}\n\n${counted(rows.length, 'tool')}. ${totals}`;
}
