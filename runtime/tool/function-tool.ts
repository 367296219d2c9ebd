import { COMPILED, type CompiledFunction, type ToolData } from '../compiled.js';
import type { ManifestTool } from '../manifest.js';
import type { Tool } from '../marker-types.js';
import { PermissionSet } from './permissions.js';

/** The error for a marker, or an unmarked function, that reached run time. */
export function notCompiled(what: string, add = 'Add'): Error {
  return new Error(
    `${what} was not compiled by Toolwright. ${add} the plugin to your build, with "npx toolwright init".`,
  );
}

/** Turns a compiled record into a callable tool. It wraps the body, as one function may be several tools. */
export function functionTool(compiled: unknown): Tool {
  if (typeof compiled !== 'object' || compiled === null || !(COMPILED in compiled))
    throw notCompiled('toolify');
  const record = compiled as CompiledFunction;
  let parsed: ManifestTool | undefined;
  const entry = (): ManifestTool => (parsed ??= (JSON.parse(record.data) as ToolData).entry);
  function tool(this: unknown, ...args: unknown[]): unknown {
    return record.body.apply(this, args);
  }
  return Object.defineProperties(tool, {
    [COMPILED]: { value: record },
    name: { value: record.name },
    length: { value: record.body.length },
    permissions: { get: () => PermissionSet.fromNames(entry().permissions), enumerable: true },
    destructive: { get: () => entry().destructive, enumerable: true },
    dryRunCapable: { get: () => entry().dryRunCapable, enumerable: true },
  }) as Tool<typeof tool>;
}
