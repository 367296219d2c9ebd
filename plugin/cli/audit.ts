// The paths by which untrusted text can steer a tool, and private data can leave.

import type { Manifest, ManifestTool } from '../../runtime/manifest.js';
import { holdsFreeText } from '../../runtime/schema/free-text.js';

export const POLICIES = ['ask', 'deny', 'allow'] as const;

export type Policy = (typeof POLICIES)[number];

export interface Path {
  readonly kind: 'untrusted' | 'private';
  /** A tool whose result strangers write, or the key of a secret. */
  readonly from: string;
  /** The tool that is the way out. */
  readonly to: string;
  /** What makes it one: its permissions, `openWorld`, its requests and processes, and `unknown` calls that nobody vouched for. */
  readonly exits: readonly string[];
  readonly guarded: boolean;
  readonly reason: string;
}

export interface Audit {
  readonly paths: readonly Path[];
  /** Tools that their authors declared read-only, with calls that the build could not follow. */
  readonly unchecked: readonly string[];
  /** The rules that calls must meet. They narrow a path, and do not make it count as guarded. */
  readonly preconditions: readonly { readonly tool: string; readonly rule: string }[];
}

type Verdict = Pick<Path, 'guarded' | 'reason'>;

const guarded = (reason: string): Verdict => ({ guarded: true, reason });
const open = (reason: string): Verdict => ({ guarded: false, reason });

/** The exits that the runtime knows of. */
function declaredExits({ permissions, destructive, openWorld }: ManifestTool): string[] {
  const flags = [...(destructive ? ['destructive'] : []), ...(openWorld ? ['openWorld'] : [])];
  return [...permissions.filter((name) => name !== 'read'), ...flags];
}

/** A manifest without `effects` comes from a build that followed no call. */
function hasUnknownCalls({ effects }: ManifestTool): boolean {
  return effects?.includes('unknown') ?? true;
}

/** How data can leave through a tool. A file or a row that a read-only tool writes does not count, as it stays local. */
function exitsOf(tool: ManifestTool): string[] {
  const declared = declaredExits(tool);
  const isUnvouched = hasUnknownCalls(tool) && declared.length === 0 && !tool.declaredReadOnly;
  return [
    ...declared,
    ...(isUnvouched ? ['unknown'] : []),
    ...(tool.effects ?? []).filter((effect) => /^(?:http_|process)/.test(effect)),
  ];
}

function isSource({ untrusted, returnsFetchedText }: ManifestTool): boolean {
  return untrusted ?? returnsFetchedText ?? false;
}

function givesText({ outputSchema, outputUnchecked }: ManifestTool): boolean {
  return outputUnchecked ?? holdsFreeText(outputSchema);
}

export function audit({ tools }: Manifest, policy: Policy): Audit {
  const consumers = new Map<string, ManifestTool[]>();
  for (const tool of tools) {
    for (const edge of tool.dependencies)
      if (edge.kind === 'tool') consumers.set(edge.tool, [...(consumers.get(edge.tool) ?? []), tool]);
  }
  /** The tools, and those that receive their results along edges. Only the results that `carries` go on. */
  const downstream = (
    first: readonly ManifestTool[],
    carries: (tool: ManifestTool) => boolean,
  ): Set<ManifestTool> => {
    const reached = new Set(first);
    for (const tool of reached) {
      const next = carries(tool) ? [tool.id, tool.name].flatMap((key) => consumers.get(key) ?? []) : [];
      for (const consumer of next) reached.add(consumer);
    }
    return reached;
  };

  const exits = new Map(tools.map((tool) => [tool, exitsOf(tool)]));
  const waysOut = tools.filter((tool) => exits.get(tool)!.length > 0);
  const steered = new Set<ManifestTool>();
  const untrusted = tools.filter(isSource).flatMap((source) => {
    const isShown = [...downstream([source], givesText)].some((tool) => givesText(tool) && !tool.withhold);
    return waysOut.map((exit): Path => {
      const verdict = judge(source, isShown, exit, policy);
      if (!verdict.guarded) steered.add(exit);
      return { kind: 'untrusted', from: source.name, to: exit.name, exits: exits.get(exit)!, ...verdict };
    });
  });

  const keysOf = ({ dependencies }: ManifestTool): string[] =>
    dependencies.flatMap((edge) => (edge.kind === 'privateData' ? edge.key : []));
  const secrets = [...new Set(tools.flatMap(keysOf))].flatMap((key) => {
    const holders = tools.filter((tool) => keysOf(tool).includes(key));
    const reached = downstream(holders, givesText);
    return waysOut
      .filter((exit) => reached.has(exit))
      .map((exit): Path => {
        const verdict = steered.has(exit)
          ? open(`untrusted text can steer ${exit.name}`)
          : guarded(`no untrusted text steers ${exit.name} unasked`);
        return { kind: 'private', from: key, to: exit.name, exits: exits.get(exit)!, ...verdict };
      });
  });

  const isUnchecked = (tool: ManifestTool): boolean => exits.get(tool)!.length === 0 && hasUnknownCalls(tool);
  return {
    paths: [...untrusted, ...secrets],
    unchecked: tools.filter(isUnchecked).map(({ name }) => name),
    preconditions: tools.flatMap(({ name: tool, preconditions = [] }) =>
      preconditions.map((rule) => ({ tool, rule })),
    ),
  };
}

/** `isShown` says whether a model reads the source's text, as its result or as that of a tool downstream. */
function judge(source: ManifestTool, isShown: boolean, exit: ManifestTool, policy: Policy): Verdict {
  if (!isShown) return guarded(givesText(source) ? 'the result is withheld' : 'the result has no free text');
  if (exit.destructive || exit.needsApproval === true) return guarded(`${exit.name} always needs approval`);
  if (!source.untrusted) return open(`${source.name} returns fetched text, and is not marked untrusted`);
  if (exitsOf(exit).includes('unknown'))
    return open(`${exit.name} declares no permissions, and makes calls that the build could not follow`);
  if (declaredExits(exit).length === 0)
    return open(`${exit.name} is read-only and not openWorld, so the runtime does not ask`);
  if (policy === 'allow') return open("the toolbox's untrusted policy is 'allow'");
  return guarded(policy === 'ask' ? 'the runtime asks first' : 'the runtime refuses the call');
}
