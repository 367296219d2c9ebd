import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { asker } from './asker.js';

function ask(requests: object[], input: string) {
  const { stdout, stderr } = spawnSync(process.execPath, [asker(requests)], { input, encoding: 'utf8' });
  return { answers: JSON.parse(stdout), shown: stderr };
}

test('answers concurrent questions in order from one chunk', () => {
  const { answers, shown } = ask(
    [
      { prompt: 'Refund to?', inputType: 'choice', choices: ['card', 'credit'] },
      { prompt: 'Note?', optional: true },
      { prompt: 'PIN?', inputType: 'password' },
    ],
    'card\r\n\r\n größe ',
  );
  expect(answers).toEqual(['card', null, ' größe ']);
  expect(shown).toBe('Refund to? [card / credit] \nNote? [Enter to skip] \nPIN? \n');
});

test('says which question the input ended before', () => {
  expect(ask([{ prompt: 'A?' }, { prompt: 'B?' }, { prompt: 'C?' }], 'a\n').answers).toEqual([
    'a',
    { error: 'Standard input ended before this was answered: B?' },
    { error: 'Standard input ended before this was answered: C?' },
  ]);
});

test('shows what is being approved, with control characters made harmless', () => {
  const args = { reason: 'late\u202e\u009b' };
  const plan = { plans: [{ operation: 'refund', target: 'order 7' }], warnings: ['final'] };
  const error = { message: 'Say yes or no.' };
  const injected = { quote: { amount: 6300 } };
  const { shown } = ask(
    [{ prompt: '\x1b[2KRun?', inputType: 'boolean', args, injected, plan, error }],
    'y\n',
  );
  expect(shown).toContain('"amount": 6300');
  for (const part of ['late\\u202e\\u009b', 'order 7', 'final', 'Say yes or no.', '\\u001b[2KRun? [yes/no]'])
    expect(shown).toContain(part);
});

test('shows each value once, and in full where the prompt clips it or leaves it out', () => {
  const note = 'x'.repeat(600);
  const shownFor = (prompt: string, args: object) =>
    ask([{ prompt, args, injected: { to: 'card' } }], 'y\n').shown;
  const whole = 'Allow pay?\ncents: 5, to: "card"';
  expect(shownFor(whole, { cents: 5 })).toBe(`${whole} \n`);
  const clipped = `Allow pay?\nnote: "${note.slice(0, 249)}…, to: "card"`;
  expect(shownFor(clipped, { note })).toBe(`Arguments: {\n  "note": "${note}"\n}\n${clipped} \n`);
  expect(shownFor('Pay cents: 50?', { cents: 5 })).toBe(
    'Arguments: {\n  "cents": 5\n}\nAlso given: {\n  "to": "card"\n}\nPay cents: 50? \n',
  );
});

test('lets the process exit while the pipe stays open', async () => {
  const child = spawn(process.execPath, [asker([{ prompt: 'A?' }, { prompt: 'B?' }])]);
  child.stderr.on('data', () => child.stdin.write('answer\n'));
  child.stdin.on('error', () => {});
  expect(await once(child, 'exit')).toEqual([0, null]);
});
