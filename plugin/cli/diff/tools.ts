import type {
  Dependency,
  Manifest,
  ManifestTool,
  ReferenceDependency,
  ToolDependency,
} from '../../../runtime/manifest.js';
import { hasSameSafeguards, versionOf } from '../../../runtime/run/deploys.js';
import { alternativesOf } from '../../../runtime/tool/inputs.js';
import { namerFor } from '../manifests.js';
import { gapsBetween } from './schemas.js';
import { traitChanges } from './traits.js';

export interface Change {
  /** `access` is a permission, a secret or an effect that the tool did not have, or a safeguard that it lost. */
  readonly kind: 'breaking' | 'access' | 'compatible';
  readonly tool: string;
  readonly text: string;
}

type Finding = readonly [Change['kind'], string];

/** Tools are paired by name, which is what callers use, so moving a file changes nothing. */
export function changesBetween(before: Manifest, after: Manifest): Change[] {
  const unpaired = new Set(after.tools);
  const byName = new Map<string, ManifestTool[]>();
  for (const tool of after.tools) byName.set(tool.name, [...(byName.get(tool.name) ?? []), tool]);
  const byId = new Map(after.tools.map((tool) => [tool.id, tool]));
  const [oldName, newName] = [namerFor(before), namerFor(after)];
  const changes: Change[] = [];
  const add = ({ name }: ManifestTool, findings: readonly Finding[]): void =>
    void changes.push(...findings.map(([kind, text]) => ({ kind, tool: name, text })));

  for (const old of before.tools) {
    const namesakes = byName.get(old.name)?.filter((tool) => unpaired.has(tool)) ?? [];
    const next = namesakes.find(({ id }) => id === old.id) ?? namesakes[0] ?? byId.get(old.id);
    if (!next) {
      add(old, [['breaking', 'removed']]);
      continue;
    }
    unpaired.delete(next);
    const findings = [
      ...contractChanges(old, next),
      ...edgeChanges(edgesOf(old, oldName), edgesOf(next, newName)),
      ...gains(old, next),
      ...traitChanges(old, next),
    ];
    // A change that is called compatible would otherwise be taken to leave waiting calls alone.
    const isQuiet = findings.every(([kind]) => kind === 'compatible');
    if (isQuiet && (old.destructive || old.needsApproval) && !hasSameSafeguards(versionOf(old)!, next))
      findings.push(['compatible', 'calls that wait for approval will be asked about again']);
    const isChanged = old.hash !== next.hash || old.description !== next.description;
    add(
      old,
      findings.length === 0 && isChanged
        ? [['compatible', old.hash === next.hash ? 'description changed' : 'contract changed']]
        : findings,
    );
  }
  for (const tool of unpaired) add(tool, [['compatible', 'added'], ...gains(undefined, tool)]);
  return changes;
}

function contractChanges(old: ManifestTool, next: ManifestTool): Finding[] {
  const texts = gapsBetween(old.inputSchema, next.inputSchema, '', false).map(({ path, allows }) =>
    allows === 'a missing value'
      ? `input ${path} is now required`
      : `input ${path} no longer accepts ${allows}`,
  );
  if (old.outputSchema && !next.outputSchema) texts.push('no longer returns a result');
  if (old.outputSchema && next.outputSchema) {
    const gaps = gapsBetween(next.outputSchema, old.outputSchema, 'result', true);
    texts.push(
      ...gaps.map(({ path, allows }) =>
        allows === 'a missing value' ? `${path} may now be missing` : `${path} may now be ${allows}`,
      ),
    );
  }
  if (old.name !== next.name) texts.unshift(`renamed to ${next.name}`);
  if (old.dryRunCapable && !next.dryRunCapable) texts.push('can no longer dry-run');
  return texts.map((text) => ['breaking', text]);
}

/** What a caller must do for each edge, in words. Secrets are listed apart. */
function edgesOf({ dependencies }: ManifestTool, nameOf: (id: string) => string): string[] {
  const producersOf = (edge: ToolDependency | ReferenceDependency): string =>
    alternativesOf(
      edge,
      dependencies.filter((other) => 'tool' in other),
    )
      .map((other) => `${nameOf(other.tool)}${'from' in other ? ` at ${other.from}` : ''}`)
      .sort()
      .join(' or ');
  const describe = (edge: Dependency): string[] => {
    switch (edge.kind) {
      case 'privateData':
        return [];
      case 'tool':
        return [
          `needs a result of ${producersOf(edge)}`,
          ...(edge.resultScope === 'invocation'
            ? [`needs it from ${producersOf(edge)} in the same invocation`]
            : []),
        ];
      case 'agent':
        return [`needs the agent ${edge.agent}`];
      case 'interrupt':
        return [
          `asks for ${edge.arg} as ${edge.inputType}${edge.choices ? ` of ${edge.choices.join(', ')}` : ''}`,
        ];
      case 'producerReference':
        return [`needs ${edge.path} to come from ${producersOf(edge)}`];
      default:
        return [
          `${edge.kind === 'awaitFor' ? 'runs' : 'needs a new plan'} ${edge.timing} ${edge.instanceControl} of the calls of ${nameOf(edge.tool)}`,
        ];
    }
  };
  return [...new Set(dependencies.flatMap(describe))];
}

function edgeChanges(old: readonly string[], next: readonly string[]): Finding[] {
  return [
    ...next.filter((edge) => !old.includes(edge)).map((edge): Finding => ['breaking', `now ${edge}`]),
    ...old.filter((edge) => !next.includes(edge)).map((edge): Finding => ['compatible', `no longer ${edge}`]),
  ];
}

/** A new tool gains whatever it has beyond reading. */
function gains(old: ManifestTool | undefined, next: ManifestTool): Finding[] {
  const secretsOf = (tool: ManifestTool | undefined): string[] =>
    tool?.dependencies.flatMap((edge) => (edge.kind === 'privateData' ? edge.key : [])) ?? [];
  const texts = [
    ...next.permissions
      .filter((name) => !(old?.permissions ?? ['read']).includes(name))
      .map((name) => `gains the permission ${name}`),
    ...secretsOf(next)
      .filter((key) => !secretsOf(old).includes(key))
      .map((key) => `gains the secret ${key}`),
    // A manifest of 0.1.0 has no effects, so none can be called new.
    ...(old && !old.effects ? [] : (next.effects ?? []))
      .filter((effect) => !old?.effects!.includes(effect))
      .map((effect) => `gains the effect ${effect}`),
    ...(next.openWorld && !old?.openWorld ? ['now reaches the open world'] : []),
    ...(next.destructive && !old?.destructive ? ['is now destructive'] : []),
    ...(old?.destructive &&
    !next.destructive &&
    next.needsApproval !== true &&
    next.permissions.some((name) => name !== 'read')
      ? ['now writes without approval']
      : []),
  ];
  return texts.map((text) => ['access', text]);
}
