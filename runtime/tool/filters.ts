import type { ToolsetFilters } from '../host.js';
import type { RegisteredTool } from './registered-tool.js';

/** The tools that pass every filter. A name that matches nothing throws, as a typo would expose a tool. */
export function filterTools(tools: readonly RegisteredTool[], filters: ToolsetFilters): RegisteredTool[] {
  const { include, exclude, includeTags, excludeTags, ...others } = filters;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw new TypeError(`There is no filter "${unknown}". Use include, exclude, includeTags or excludeTags.`);
  }
  for (const name of [...(include ?? []), ...(exclude ?? [])]) {
    if (!tools.some((tool) => shortName(tool) === name)) {
      throw new Error(
        `The filter "${name}" matches no tool. Use one of: ${tools.map(shortName).join(', ')}.`,
      );
    }
  }
  return tools.filter(
    (tool) =>
      (!include || include.includes(shortName(tool))) &&
      !exclude?.includes(shortName(tool)) &&
      (!includeTags || includeTags.some((tag) => tool.entry.tags.includes(tag))) &&
      !excludeTags?.some((tag) => tool.entry.tags.includes(tag)),
  );
}

function shortName(tool: RegisteredTool): string {
  return tool.spec.shortName ?? tool.name;
}
