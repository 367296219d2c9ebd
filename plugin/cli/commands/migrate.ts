import { existsSync, writeFileSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { configFileAt } from '../../../transformer/project/locate.js';
import { parse, UsageError } from '../command.js';
import { migrate, type Migration } from '../migrate/index.js';
import { sourcesOf } from '../migrate/sources.js';
import { summaryOf } from '../migrate/summary.js';

const OPTIONS = { write: { type: 'boolean' }, tsconfig: { type: 'string', short: 'p' } } as const;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, OPTIONS, [0, Infinity]);
  const named = values.tsconfig && configFileAt(resolve(values.tsconfig));
  if (named && !existsSync(named)) throw new UsageError(`There is no ${named}.`);
  const migrations: Migration[] = [];
  for (const [tsconfig, paths] of sourcesOf(positionals[0] ? positionals : ['.'], named))
    migrations.push(await migrate(tsconfig, paths));

  // Nothing is written until every project has been checked.
  const changes = migrations.flatMap((migration) => migration.changes);
  for (const { path, before, after } of changes) {
    const name = relative('.', path).replaceAll(sep, '/');
    const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
    if (values.write) writeFileSync(path, after);
    else
      process.stdout.write(
        createTwoFilesPatch(`a/${name}`, `b/${name}`, before, after, undefined, undefined, options),
      );
  }
  if (changes[0] && !values.write) console.log();
  console.log(summaryOf(migrations, !!values.write));
  return migrations.some(({ unread }) => unread[0]) ? 1 : 0;
}
