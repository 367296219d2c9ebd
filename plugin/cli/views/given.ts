// What a model writes in a call: the tool's own arguments, and the names of the results that it builds on.

import type { Manifest, ManifestTool } from '../../../runtime/manifest.js';
import { isRepeatable } from '../../../runtime/tool/registered-tool.js';

function ownArguments({ inputSchema: { properties = {}, required = [] } }: ManifestTool): string[] {
  return Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
}

function inputsOf({ dependencies }: ManifestTool): { arg: string; tool: string }[] {
  return dependencies.filter((edge) => edge.kind === 'tool');
}

/** Gives the arguments by which a call may name a producer, or nothing if only a handle will do. */
export function argumentsFor({ tools }: Manifest): (producer: string) => string[] | undefined {
  const byId = new Map(tools.map((tool) => [tool.id, tool]));
  return (id) => {
    const producer = byId.get(id);
    if (!producer || !isRepeatable(producer)) return undefined;
    return [...ownArguments(producer), ...new Set(inputsOf(producer).map(({ arg }) => arg))];
  };
}

/** One line for each argument, such as `reason` or `order: { id } or handle`. */
export function givenTo(tool: ManifestTool, argumentsOf: ReturnType<typeof argumentsFor>): string[] {
  const namings = new Map<string, string[]>();
  for (const { arg, tool: producer } of inputsOf(tool)) {
    const args = argumentsOf(producer);
    const call = args ? [args[0] ? `{ ${args.join(', ')} }` : '{}'] : [];
    namings.set(arg, [...(namings.get(arg) ?? []), ...call]);
  }
  const named = [...namings].map(([arg, calls]) => `${arg}: ${[...calls, 'handle'].join(' or ')}`);
  return [...ownArguments(tool), ...named];
}
