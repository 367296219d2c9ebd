import { expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';
import { toolwright } from '../../support/cli.js';
import { writeFiles } from '../../support/project.js';

const sourceWith = (marker: string) => `${imports}
  const byMail = toolify((mail: string) => 1), byName = toolify((name: string) => 2);
  export const pay = toolify((user: number) => user, { use: [dependsOnTool([byMail, byName], 'user'), ${marker}] });`;

test('inspect, graph and audit show a rule, and diff counts its removal as new access', () => {
  const { root, manifestText } = analyse({
    'a.ts': sourceWith(`precondition('The user is known.', ({ user }) => user > 0)`),
  });
  writeFiles(root, {
    'old.json': manifestText,
    'new.json': analyse({ 'a.ts': sourceWith('') }).manifestText,
  });
  const run = (...args: string[]) => toolwright(args, root);
  expect(run('inspect', 'old.json').stdout).toMatch(
    /user: \{ mail \} or \{ name \} or handle[^]*Preconditions:\n {2}pay: The user is known\./,
  );
  expect(run('graph', 'old.json').stdout).toMatch(
    /\(\["The user is known\."\]\)[^]*user by mail, any one[^]*"precondition"/,
  );
  expect(run('graph', 'old.json', '--html').stdout).toContain(
    'It runs only if this holds: The user is known.',
  );
  expect(run('audit', 'old.json').stdout).toContain('pay: The user is known.');
  expect(run('diff', 'old.json', 'new.json').stdout).toMatch(
    /access[^]*loses the precondition "The user is known\."/i,
  );
});
