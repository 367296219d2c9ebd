import { type Target, toDialect } from '../../runtime/schema/dialects/index.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';

export function checkProviders(
  { name }: ToolDeclaration,
  input: JsonSchema,
  targets: readonly Target[],
): Diagnostic[] {
  return targets.flatMap((target) =>
    toDialect(input, target).notes.map(({ kind, path, message }) =>
      diagnostic(kind === 'refused' ? 'provider_refuses' : 'provider_loses', name.location, {
        target,
        tool: name.value,
        path: path || 'its input',
        problem: message,
      }),
    ),
  );
}
