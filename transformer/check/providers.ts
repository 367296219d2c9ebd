import type { DialectNote } from '../../runtime/schema/dialects/convert.js';
import type { Refusal } from '../../runtime/schema/dialects/refusals.js';
import { type Target, toDialect, toolNameFor } from '../../runtime/schema/dialects/index.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic, firstFew } from '../diagnostics/diagnostic.js';
import { groupBy } from '../group.js';

const REFUSALS: Record<Refusal, string> = {
  type: 'strict mode needs a definite type',
  index: 'strict mode allows no index signature',
  character: 'strict mode allows no line break, control character or double quote in a name or a literal',
  root: 'the input must be one object',
  cycle: 'recursion in strict mode is not supported',
  null: 'strict mode cannot tell null from leaving it out',
  properties: 'properties',
  levels: 'levels of nesting',
  enumValues: 'enum values',
  longEnum: 'characters in an enum of over 250 values',
  text: 'characters in names and literals',
  optionals: 'optional parameters',
  unions: 'union parameters',
};

function wordsOf({ kind, message, excess }: DialectNote, target: Target): string {
  if (kind === 'lost') return message;
  if (kind === 'renamed') return `the name is not allowed, so it is sent as ${message}`;
  if (message === 'cycle' && target === 'gemini')
    return 'recursion through required properties is not supported';
  const words = REFUSALS[message as Refusal];
  return excess ? `strict mode allows ${excess[2]} ${words}, and this has ${excess[1]}` : words;
}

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
    const worded = toDialect(input, target).notes.map((note) => ({
      ...note,
      message: wordsOf(note, target),
    }));
    const causes = groupBy([...renamed, ...worded], ({ kind, message }) =>
      kind === 'refused' ? message : kind,
    );
    return [...causes.values()].map((notes) =>
      diagnostic(notes[0]!.kind === 'lost' ? 'provider_loses' : 'provider_refuses', name.location, {
        target,
        tool: name.value,
        paths: firstFew(notes.map(({ path }) => path || 'its input')),
        // A note may quote a whole schema.
        problem: firstFew(notes.map(({ message }) => message.replace(/(?<=\{.{100}).+/s, '…'))),
      }),
    );
  });
}
