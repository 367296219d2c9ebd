import type { DialectNote } from '../../runtime/schema/dialects/convert.js';
import { type Target, toDialect, toolNameFor } from '../../runtime/schema/dialects/index.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic, firstFew } from '../diagnostics/diagnostic.js';
import { groupBy } from '../group.js';

/** One warning for each cause, however many places of the input it applies to. */
export function checkProviders(
  { name }: ToolDeclaration,
  input: JsonSchema,
  targets: readonly Target[],
): Diagnostic[] {
  return targets.flatMap((target) => {
    const alias = toolNameFor(name.value, target);
    const renaming = `it must start with a letter or an underscore, so it is sent as ${alias}`;
    const renamed: DialectNote[] =
      alias === name.value ? [] : [{ kind: 'refused', path: 'its name', message: renaming }];
    const causes = groupBy([...renamed, ...toDialect(input, target).notes], ({ kind, message }) =>
      kind === 'refused' ? message : kind,
    );
    return [...causes.values()].map((notes) =>
      diagnostic(notes[0]!.kind === 'lost' ? 'provider_loses' : 'provider_refuses', name.location, {
        target,
        tool: name.value,
        paths: firstFew(notes.map(({ path }) => path || 'its input')),
        problem: firstFew(notes.map(({ message }) => message)),
      }),
    );
  });
}
