import type { Outcome } from './table.js';
import { saysWrite } from './wording.js';

const NOT_CODE = /--[^\n]*|\/\*[^]*?(?:\*\/|$)|'[^']*'|"[^"]*"/g;
const WRITES =
  /^(?:insert|update|delete|replace|merge|create|alter|drop|truncate|grant|revoke|refresh|vacuum)$/;
const READS =
  /^(?:select|values|table|show|explain|describe|pragma|begin|start|commit|end|rollback|savepoint|release|set)$/;
const NESTED_WRITE = /\b(?:insert\s+(?:or\s+\w+\s+)?into|delete\s+from|merge\s+into)\b|[()]\s*update\s/;
/** MySQL's `INTO @name` only sets a variable. */
const SELECT_INTO = /\sinto\s+(?![\s@])/;
/** `EXPLAIN ANALYZE` runs its statement. */
const ANALYZE = /\bexplain\s*(?:\([^)]*\banalyze\b[^)]*\)|analyze(?:\s+verbose)?)/g;

const FUNCTION = /\b(?:pg_)?([a-z]+(?=_)|nextval|setval)\w*\s*\(/g;

/** A stored function is judged by its first word, as `delete_user` is. `generate_series` only makes rows. */
function callsWrite(statement: string): boolean {
  return [...statement.matchAll(FUNCTION)].some(
    ([, verb]) => /^(?:next|set)val$/.test(verb!) || (saysWrite(verb!) && !/^(?:generate|set)$/.test(verb!)),
  );
}

/** Judges each statement by its first word. */
export function effectsOfSql(text: string): Outcome[] {
  // It is built up later, as with `+=`.
  if (text.trim() === '') return ['may_write'];
  const statements = text.toLowerCase().replace(NOT_CODE, ' ').replace(ANALYZE, ' ').split(';');
  return statements.flatMap((statement): Outcome | [] => {
    const word = /[a-z]+|[^\s(]/.exec(statement)?.[0];
    if (word === 'select' && SELECT_INTO.test(statement)) return 'database_write';
    if (word === 'with' && NESTED_WRITE.test(statement)) return 'database_write';
    if (word === 'select' || word === 'with') return callsWrite(statement) ? 'may_write' : [];
    // Most pragmas only read, or set an option of the connection. These change the file.
    if (
      word === 'pragma' &&
      /\b(?:user_version|application_id|journal_mode)\s*[=(]|\b(?:optimize|\w*(?:vacuum|checkpoint))\b/.test(
        statement,
      )
    )
      return 'database_write';
    if (word === undefined || READS.test(word)) return [];
    return WRITES.test(word) ? 'database_write' : 'may_write';
  });
}
