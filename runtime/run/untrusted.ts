// Text that strangers wrote. A result is labelled with the untrusted tools that it may quote. Once a model has been
// shown a labelled result, any call that it makes may follow a planted instruction.

import type { Ending } from '../call/job.js';
import type { ManifestTool } from '../manifest.js';
import { ensure } from '../maps.js';
import { holdsFreeText } from '../schema/free-text.js';
import type { ToolGraph } from '../tool/graph.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { edges } from './edges.js';
import type { Call, Journal } from './journal.js';

/** The tool of `codeMode`, through which a model can reach any other. */
export const RUN_CODE = 'run_code';

export function isScript(graph: ToolGraph, name: string): boolean {
  return graph.entry(name)?.id === `offer#${RUN_CODE}`;
}

const untrustedTools = new WeakMap<ToolGraph, string[]>();

export function untrustedToolsOf(graph: ToolGraph): string[] {
  return ensure(untrustedTools, graph, () => graph.names.filter((name) => graph.entry(name)!.untrusted));
}

/** Whether a planted instruction could do harm through the tool: it changes something, or reaches the outside. */
export function isWayOut(entry: ManifestTool, dryRun: boolean): boolean {
  if (dryRun) return !!entry.openWorld && !entry.dryRunCapable;
  return !isReadOnly(entry) || !!entry.openWorld;
}

export function mayHoldText({ outputUnchecked, outputSchema }: ManifestTool): boolean {
  return outputUnchecked ?? holdsFreeText(outputSchema);
}

/** The ending with its label. A tool that was given a stranger's words may repeat them. */
export function labelled(ending: Ending, call: Call, entry: ManifestTool | undefined): Ending {
  const { error, output, isPlan, untrusted: quoted } = ending;
  if (!entry || !(entry.untrusted || entry.withhold || quoted || entry.dependencies[0])) return ending;
  const hasRun = call.started || (entry.dryRunCapable && call.sources);
  const own = entry.untrusted && hasRun ? [entry.name] : [];
  // An agent's result and a stale call's error come with a label that accounts for all that they may quote.
  const given =
    quoted && (!error || (error.code === 'dependency_stale' && !call.started))
      ? []
      : (edges?.labelsOfInput(call) ?? []);
  const labels = [...new Set([...own, ...(quoted ?? []), ...given])];
  const isWithheld = entry.withhold && !error;
  if (!labels[0] && !isWithheld && !quoted) return ending;
  const isText = error ? !isRefusal(ending, call) : output && (isPlan || mayHoldText(entry));
  return {
    ...ending,
    untrusted: isText && labels[0] ? labels : undefined,
    withheld: isWithheld || undefined,
  };
}

/** Whether the runtime refused the call in its own words, which cannot quote a stranger. */
function isRefusal({ error }: Ending, { started }: Call): boolean {
  return !started && ['approval_denied', 'permission_denied', 'aborted'].includes(error!.code);
}

/** The untrusted tools whose text the planner had been shown when it planned this call, or by now. */
export function shownBefore(journal: Journal, call?: Call): string[] {
  return [...journal.exposures].flatMap(([source, at]) => (at < (call?.turn.at ?? Infinity) ? source : []));
}
