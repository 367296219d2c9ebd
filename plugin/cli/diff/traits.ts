import type { ManifestTool } from '../../../runtime/manifest.js';

type Finding = readonly ['breaking' | 'access' | 'compatible', string];

const strictness = ({ needsApproval }: ManifestTool): number =>
  needsApproval === true ? 2 : Number(needsApproval === 'conditional');

const rulesOnlyIn = ({ preconditions = [] }: ManifestTool, other: ManifestTool): string[] =>
  preconditions.filter((rule) => !other.preconditions?.includes(rule));

/** A safeguard that a tool loses counts as new access. */
export function traitChanges(old: ManifestTool, next: ManifestTool): Finding[] {
  const findings: (Finding | false | undefined)[] = [
    old.untrusted && !next.untrusted && ['access', 'is no longer untrusted'],
    !old.untrusted && next.untrusted && ['compatible', 'is now untrusted'],
    old.withhold && !next.withhold && ['access', 'no longer withholds its result'],
    !old.withhold && next.withhold && ['breaking', 'now withholds its result'],
    old.openWorld && !next.openWorld && ['access', 'is no longer guarded as openWorld'],
    strictness(next) < strictness(old) && ['access', 'needs approval less often'],
    strictness(next) > strictness(old) && ['compatible', 'needs approval more often'],
    ...rulesOnlyIn(old, next).map((rule): Finding => ['access', `loses the precondition "${rule}"`]),
    ...rulesOnlyIn(next, old).map((rule): Finding => ['breaking', `gains the precondition "${rule}"`]),
    ...(['title', 'idempotent', 'timeoutMs', 'retries'] as const).map(
      (name): Finding | false =>
        old[name] !== next[name] && [
          'compatible',
          next[name] === undefined ? `has no ${name} now` : `${name} is now ${JSON.stringify(next[name])}`,
        ],
    ),
  ];
  return findings.filter((finding) => typeof finding === 'object');
}
