import { formatIssues } from '../schema/issues.js';
import { checkInjected } from '../schema/results.js';
import type { Vault } from '../secrets/vault.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import { failure, type Job, type Result } from './job.js';
import { failureOf } from './output.js';

/** The hidden parameters that come from outside the call, by name, or why the call cannot have them. */
export function inject(tool: RegisteredTool, job: Job, vault: Vault): Map<string, unknown> | Result {
  const hidden = new Map<string, unknown>();
  for (const edge of tool.entry.dependencies) {
    if (edge.kind === 'privateData') hidden.set(edge.arg, vault.keyring.get(edge.key));
  }
  try {
    for (const [arg, sealed] of job.injected) {
      const { schema, optional } = tool.spec.injected?.[arg] ?? { schema: {} };
      if (!sealed && optional) continue;
      const checked = checkInjected(schema, sealed ? vault.open(sealed) : undefined);
      if (checked.ok) hidden.set(arg, checked.value);
      else if (sealed || Object.keys(schema).length > 0) {
        const issues = vault.redactText(formatIssues(checked.issues));
        const message = `${tool.name} cannot use the value it was given for ${arg}:\n${issues}`;
        return { ...failure('dependency_failed', message), rejected: [arg] };
      }
    }
  } catch (thrown) {
    return failureOf(thrown, vault);
  }
  return lackOfPrivateData(tool, vault) ?? hidden;
}

export function lackOfPrivateData({ name, spec }: RegisteredTool, vault: Vault): Result | undefined {
  for (const edge of spec.entry.dependencies) {
    if (edge.kind !== 'privateData' || vault.keyring.get(edge.key) !== undefined) continue;
    if (spec.optionalPrivate?.includes(edge.arg) && !vault.keyring.isWithheld(edge.key)) continue;
    const message = `${name} needs the private value "${edge.key}", which only the host can set. Tell the user.`;
    return failure('private_data_missing', message);
  }
  return undefined;
}
