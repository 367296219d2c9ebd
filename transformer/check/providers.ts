import { type Target, toDialect, toolNameFor } from '../../runtime/schema/dialects/index.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';

export function checkProviders(
  { name }: ToolDeclaration,
  input: JsonSchema,
  targets: readonly Target[],
): Diagnostic[] {
  return targets.flatMap((target) => {
    const alias = toolNameFor(name.value, target);
    const message = `it must start with a letter or an underscore, so it is sent as ${alias}`;
    const renamed = alias === name.value ? [] : [{ kind: 'renamed', path: 'its name', message }];
    return [...renamed, ...toDialect(input, target).notes].map(({ kind, path, message: problem }) =>
      diagnostic(kind === 'lost' ? 'provider_loses' : 'provider_refuses', name.location, {
        target,
        tool: name.value,
        path: path || 'its input',
        problem,
      }),
    );
  });
}
