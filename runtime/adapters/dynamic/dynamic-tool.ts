import { ToolError } from '../../errors.js';
import type { ToolContext } from '../../host.js';
import type { ManifestTool } from '../../manifest.js';
import type { ToolifyOptions } from '../../marker-types.js';
import { checkCounts } from '../../run/index.js';
import { canonical } from '../../schema/canonical.js';
import { foreignDialect } from '../../schema/dialects/foreign.js';
import { formatIssues } from '../../schema/issues.js';
import type { Fields } from '../../schema/kinds.js';
import { checkOf } from '../../secrets/finder.js';
import { derivedTags, impliesDestructive, permissionFlags, permissionNames } from '../../tool/permissions.js';
import { type DynamicTool, isReadOnly, ORIGIN, type ToolOrigin } from '../../tool/registered-tool.js';
import { checkerOf, issuesOf, jsonSchemaOf, type StandardInput, standardOf } from './input.js';
import { mended } from './json-schema.js';

/** The options of `toolify` that say how a tool is treated. */
export type Treatment<Result = unknown> = Omit<ToolifyOptions<Result>, 'name' | 'description' | 'use'>;

/** Options of `dynamicTool`. Nothing can check its body, so `permissions` defaults to `write`. */
export interface DynamicToolOptions<Args = Fields, Result = unknown> extends Treatment<Result> {
  readonly name: string;
  readonly description?: string;
  /** A Standard Schema that can give its JSON Schema, or any JSON Schema of an object. */
  readonly inputSchema: StandardInput<Args> | object;
  /** A JSON Schema. It is published, and results are not held to it. */
  readonly outputSchema?: object;
  /** With a Standard Schema, `args` is what that made of the arguments. */
  execute(args: Args, context: ToolContext): Result | Promise<Result>;
}

/** A tool that is defined at run time, for a toolbox's `tools` or `addTool`. */
export function dynamicTool<Args = Fields, Result = unknown>(
  options: DynamicToolOptions<Args, Result>,
): DynamicTool {
  return foreignTool(options, {});
}

/** What the tools of an AI SDK tool set or of an MCP server have beyond the options of `dynamicTool`. */
interface Extras extends Pick<ToolOrigin, 'onAdded' | 'aiCallbacks'>, Pick<ManifestTool, 'modelSettings'> {}

export function foreignTool<Args = Fields, Result = unknown>(
  options: DynamicToolOptions<Args, Result>,
  { modelSettings, ...extras }: Extras,
): DynamicTool {
  const { name, inputSchema, needsApproval } = options;
  if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name))
    throw new TypeError(`A tool's name must be 1 to 64 letters, digits, _ or -, and "${name}" is not.`);
  if (typeof options.execute !== 'function') throw new TypeError(`${name} needs an execute function.`);
  const given = jsonSchemaOf(name, inputSchema);
  const json = { ...mended(given), type: 'object' };
  const entry = {
    ...entryOf(options as DynamicToolOptions, given, json),
    ...(modelSettings && { modelSettings }),
  };
  const check = checkerOf(inputSchema, json);

  /** Applies the schema's conversions. No store could keep some of their results, so they are made anew for each use. */
  async function parse(args: unknown): Promise<unknown> {
    const verdict = (await standardOf(inputSchema)?.validate(args)) ?? { value: args };
    if (!verdict.issues) return verdict.value;
    const message = `Invalid arguments for ${name}:\n${formatIssues(issuesOf(verdict))}`;
    throw new ToolError('invalid_arguments', message, { retryable: true });
  }

  const origin: ToolOrigin = {
    ...extras,
    name,
    live: {
      ...options,
      // The rule must judge what the body will get, with the schema's defaults and conversions.
      needsApproval:
        typeof needsApproval === 'function'
          ? async (args: Fields, context: ToolContext) =>
              needsApproval((await parse(args)) as Fields, context)
          : needsApproval,
    },
    hasNoEdges: true,
    spec: () => ({ entry: structuredClone(entry), input: {}, output: {}, optionalOutput: true }),
    toDialect: foreignDialect,
    validate(args) {
      const issues = Array.isArray(args) ? [{ expectation: 'expected an object' }] : check(args);
      return issues[0] ? { ok: false, issues } : { ok: true, value: args };
    },
    body: async ({ args, context }) => options.execute((await parse(args)) as Args, context()),
  };
  return { name, [ORIGIN]: origin };
}

/** The hash is that of the schema as it was given, so it does not depend on how that is mended. */
function entryOf(
  options: DynamicToolOptions,
  { $schema: _given, ...given }: Fields,
  { $schema: _draft, ...inputSchema }: Fields,
): ManifestTool {
  const { name, description = '', outputSchema, tags = [], needsApproval, timeoutMs, retries } = options;
  const { title, idempotent, openWorld, untrusted, withhold, metadata, mcpMeta } = options;
  const permissions = permissionNames(permissionFlags(options.permissions ?? ['write']));
  const destructive = !!options.destructive || impliesDestructive(permissions);
  const entry: ManifestTool = {
    id: `dynamic#${name}`,
    name,
    description,
    hash: checkOf(canonical([withoutProse(given), permissions, destructive])).toString(16),
    inputSchema,
    isForeign: true,
    outputSchema: outputSchema ?? {},
    outputUnchecked: true,
    permissions,
    tags: [...new Set([...derivedTags(permissions, destructive), ...tags])],
    destructive,
    nonDestructive: (options.destructive === false && !destructive) || undefined,
    dryRunCapable: false,
    dependencies: [],
    needsApproval: typeof needsApproval === 'function' ? 'conditional' : needsApproval || undefined,
    alwaysExecute: options.alwaysExecute || undefined,
    finalTool: options.finalTool || undefined,
    title,
    idempotent,
    openWorld,
    untrusted,
    withhold,
    metadata,
    mcpMeta,
    timeoutMs,
    retries,
  };
  checkCounts({ timeoutMs, retries: retries || undefined });
  if (retries && !idempotent && !isReadOnly(entry))
    throw new TypeError(`${name} has retries, so it must be read-only or idempotent.`);
  return JSON.parse(JSON.stringify(entry)) as ManifestTool;
}

/** Leaves descriptions and titles out of a hash, so that a paused run resumes after one was reworded. */
function withoutProse(schema: Fields): unknown {
  const isProse = (key: string, value: unknown): boolean =>
    /^(description|title)$/.test(key) && typeof value === 'string';
  return JSON.parse(
    JSON.stringify(schema, (key, value: unknown) => (isProse(key, value) ? undefined : value)),
  );
}
