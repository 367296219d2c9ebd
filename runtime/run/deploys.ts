// A paused call or a kept result may outlive a deploy. It holds if its tool's permissions, flags and edges are
// unchanged, and its arguments are still valid as they are.

import { type Ending, failure, type Job } from '../call/job.js';
import type { Dependency, ManifestTool } from '../manifest.js';
import { ensure } from '../maps.js';
import { canonical } from '../schema/canonical.js';
import { checkOf } from '../secrets/finder.js';
import type { Planned } from './records.js';

export type Version = Pick<Planned, 'hash' | 'safeguards'>;

const FLAGS = [
  'destructive',
  'dryRunCapable',
  'needsApproval',
  'idempotent',
  'openWorld',
  'untrusted',
  'withhold',
  'preconditions',
] as const;

const versions = new WeakMap<ManifestTool, Version>();

/** A checksum of a tool's permissions, flags and edges. The order, prompts and file paths of edges do not count. */
export function safeguardsOf(entry: ManifestTool): number {
  const edges = entry.dependencies.map((edge) => canonical({ ...edge, prompt: 0 }).replace(/"[^"]*#/g, ''));
  return checkOf(canonical([entry.permissions, FLAGS.map((flag) => entry[flag] || 0), edges.sort()]));
}

/** The ending of a call whose stored arguments are no longer valid. */
export function outgrown(tool: string): Ending {
  return failure(
    'invalid_arguments',
    `${tool} did not run: its parameters have changed. Call it again.`,
    true,
  );
}

/** What a call records of its tool. */
export function versionOf(entry: ManifestTool | undefined): Version | undefined {
  return entry && ensure(versions, entry, () => ({ hash: entry.hash, safeguards: safeguardsOf(entry) }));
}

export function hasSameSafeguards({ hash, safeguards }: Version, entry: ManifestTool | undefined): boolean {
  return !!entry && (hash === entry.hash || safeguards === versionOf(entry)!.safeguards);
}

// Journals before version 3 recorded no safeguards. The two functions below say what is enough in their place.

/** Whether a kept result may fill a parameter. An old one needs no safeguard but its label, as consumers check its type. */
export function mayReuse(stored: Version, entry: ManifestTool | undefined): boolean {
  return (
    hasSameSafeguards(stored, entry) ||
    (!!entry && !(stored.safeguards ?? (entry.untrusted || entry.withhold)))
  );
}

/** Whether a write in doubt may start again. For an old one the host's word is enough, if it fills every parameter. */
export function mayRetry(stored: Version, entry: ManifestTool, { injected }: Job): boolean {
  const isFilled = (edge: Dependency): boolean =>
    !('arg' in edge) || 'key' in edge || injected.some(([arg]) => arg === edge.arg);
  return hasSameSafeguards(stored, entry) || (!stored.safeguards && entry.dependencies.every(isFilled));
}
