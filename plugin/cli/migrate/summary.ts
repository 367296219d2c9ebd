// What the migration did and left, for a person to read.

import { relative } from 'node:path';
import { counted, printable } from '../views/words.js';
import type { Migration, Outcome } from './index.js';

const DIFFERENCES = `The migrated tools differ from the old ones in these ways:
  An unknown property is refused, where zod dropped it. Through an adapter, a near miss such as "25" for a number is repaired.
  A failure is a ToolError, in Toolwright's words. Through an adapter, a result is clipped at 100,000 characters.`;

export function summaryOf(migrations: readonly Migration[], isWritten: boolean): string {
  const unread = migrations
    .flatMap((migration) => migration.unread)
    .map(({ path, missing }) =>
      printable(`${relative('.', path)} was not read: it imports ${missing}, which is not installed.`),
    );
  const outcomes = migrations
    .flatMap((migration) => migration.outcomes)
    .sort((a, b) => a.path.localeCompare(b.path, 'en') || a.line - b.line);
  if (!outcomes[0]) return [...unread, 'Found no tools to migrate.'].join('\n');
  const migrated = outcomes.filter(({ reason }) => !reason);
  const section = (
    title: string,
    linesOf: (outcome: Outcome) => readonly (string | undefined)[],
  ): string[] => {
    const lines = outcomes.flatMap((outcome) =>
      linesOf(outcome)
        .filter((text) => text !== undefined)
        .map(
          (text) => `${relative('.', outcome.path)}:${outcome.line} ${outcome.name}${text && `: ${text}`}`,
        ),
    );
    return lines[0] ? [[title, ...lines.map(printable)].join('\n  ')] : [];
  };
  const total = `${isWritten ? 'Migrated' : 'Would migrate'} ${migrated.length} of ${counted(outcomes.length, 'tool')}.`;
  const next = isWritten
    ? 'The new code needs the plugin in the build and the tests: npx toolwright init'
    : 'Add --write to apply this.';
  return [
    ...section('Still declared with the SDK, which now calls the typed function:', (one) => [
      one.keepsDeclaration,
    ]),
    ...section("Review the permissions. No hint says what these do, so they have ['write']:", (one) =>
      one.lacksHints ? [''] : [],
    ),
    ...section('Review these changes:', ({ notes = [] }) => notes),
    ...(migrated[0] ? [DIFFERENCES] : []),
    ...section('Left as they are:', ({ reason }) => [reason]),
    ...(unread[0] ? [unread.join('\n')] : []),
    migrated[0] ? `${total} ${next}` : total,
  ].join('\n\n');
}
