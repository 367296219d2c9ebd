import type { ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import type { Location } from '../source.js';
import type { Links } from './wiring.js';

interface Wait {
  readonly on: ToolDeclaration;
  readonly location: Location;
}

/** Who waits for whom, over every kind of edge. */
function waitsOf(tools: ReadonlyMap<ToolDeclaration, Links>): Map<ToolDeclaration, Wait[]> {
  const waits = new Map<ToolDeclaration, Wait[]>();
  for (const [tool, links] of tools) {
    for (const [edge, link] of links) {
      if (link?.kind !== 'local' || !('target' in edge)) continue;
      const isBefore = 'timing' in edge && edge.timing === 'before';
      // Both tools wait for the planner there, and neither for the other.
      if (isBefore && edge.kind === 'reevaluate') continue;
      const [waiter, on] = isBefore ? [link.tool, tool] : [tool, link.tool];
      if (!waits.has(waiter)) waits.set(waiter, []);
      waits.get(waiter)!.push({ on, location: edge.target.location });
    }
  }
  return waits;
}

export function checkCycles(tools: ReadonlyMap<ToolDeclaration, Links>): Diagnostic[] {
  const waits = waitsOf(tools);
  const diagnostics: Diagnostic[] = [];
  const done = new Set<ToolDeclaration>();
  // With a stack of its own, as a chain may be longer than the call stack allows.
  for (const start of waits.keys()) {
    const stack = [{ tool: start, next: 0 }];
    const depths = new Map([[start, 0]]);
    for (let top = stack.at(-1); top && !done.has(start); top = stack.at(-1)) {
      const wait = waits.get(top.tool)?.[top.next++];
      const depth = wait && depths.get(wait.on);
      if (!wait) {
        done.add(top.tool);
        depths.delete(stack.pop()!.tool);
      } else if (depth !== undefined) {
        const names = [...stack.slice(depth).map(({ tool }) => tool), wait.on].map(({ name }) => name.value);
        diagnostics.push(diagnostic('dependency_cycle', wait.location, { cycle: names.join(' → ') }));
      } else if (!done.has(wait.on)) {
        depths.set(wait.on, stack.push({ tool: wait.on, next: 0 }) - 1);
      }
    }
  }
  return diagnostics;
}
