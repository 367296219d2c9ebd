import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { asker } from '../../../runtime/adapters/terminal/asker.js';

/** Runs at a pseudo-terminal from util-linux's `script`, typing each question's keys once it shows. */
async function type(questions: { prompt: string; inputType?: string; keys: string }[]) {
  const command = `exec '${process.execPath}' '${asker(questions)}'`;
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null']);
  const waiting = [...questions];
  let screen = '';
  child.stdout.on('data', (chunk) => {
    screen += chunk;
    if (waiting[0] && screen.includes(waiting[0].prompt)) child.stdin.write(waiting.shift()!.keys);
  });
  const [status] = await once(child, 'close');
  return { status, lines: screen.trim().split('\r\n') };
}

test('echoes answers, hides a password while it is edited, and echoes again', async () => {
  const { status, lines } = await type([
    { prompt: 'Name?', keys: 'Ada\r' },
    { prompt: 'PIN?', inputType: 'password', keys: 'wrong\x15hunterX\x7f2\r' },
    { prompt: 'City?', keys: 'Oslo\r' },
  ]);
  expect(lines).toEqual(['Name? Ada', 'PIN? ', 'City? Oslo', '["Ada","hunter2","Oslo"]']);
  expect(status).toBe(0);
});

test('Ctrl-C at a password ends the program', async () => {
  const { status, lines } = await type([{ prompt: 'PIN?', inputType: 'password', keys: 'hun\x03' }]);
  expect(status).toBe(130);
  expect(lines.join()).not.toContain('hun');
});

test.each(['text', 'password'])('Ctrl-D at a %s question is the end of input', async (inputType) => {
  const { lines } = await type([{ prompt: 'Well?', inputType, keys: '\x04' }]);
  expect(lines.at(-1)).toContain('Standard input ended');
});
