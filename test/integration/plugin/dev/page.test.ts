import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { agent, MARKUP, nodeTypes, shop, startDev } from '../../../plugin/dev/support.js';
import { launchChromium } from '../../../support/chromium.js';
import { succeed } from '../../../support/processes.js';
import { program } from '../../../support/programs.js';
import { createProject, writeFiles } from '../../../support/project.js';

const main = `import { Toolbox } from 'toolwright';
import { sqliteStore } from 'toolwright/sqlite';
import { options } from './shop.js';
export default new Toolbox({ ...options, store: sqliteStore('runs.db') });`;

// Three real runs, and under them 9,997 copies of the first, which all have the same time.
const seed = `import { DatabaseSync } from 'node:sqlite';
import box from './main.ts';
const { id } = await box.run([{ tool: 'lookup', args: { id: '1' } }]);
const refund = async (order) => {
  const paused = await box.run([{ tool: 'refund', args: { order: { id: order } } }], { threadId: 'ada' });
  return box.resume(paused.id, { [paused.interrupts[0].id]: 'card' });
};
const first = await refund('2');
await box.resume(first.id, { [first.interrupts[0].id]: true }, { answeredBy: 'grace' });
await refund('3');
new DatabaseSync('runs.db').exec(\`
  WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9997)
    INSERT INTO toolwright_runs (id, written_at) SELECT printf('old-%04d', i), \${Date.now() - 60_000} FROM n;
  INSERT INTO toolwright_records SELECT id, position, record FROM toolwright_runs, toolwright_records
    WHERE id LIKE 'old-%' AND run_id = '\${id}'\`);`;

let browser, root, dev;
beforeAll(async () => {
  root = createProject({
    'shop.ts': shop,
    'node.d.ts': nodeTypes,
    'main.ts': main,
    'agent.ts': agent,
    'seed.js': seed,
  });
  succeed(root, program('node'), ['--import', 'toolwright/register', 'seed.js']);
  [browser, dev] = await Promise.all([launchChromium(), startDev(root, ['main.ts'], program('node'))]);
});
afterAll(() => Promise.all([browser?.close(), dev?.stop()]));

const paid = () => (existsSync(join(root, 'paid.txt')) ? readFileSync(join(root, 'paid.txt'), 'utf8') : '');

/** The test fails if the page throws, breaks its own policy, opens a dialog or asks another host. */
async function open(hash: string, { url } = dev) {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on('console', (message) => /Content.Security/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url.href + hash);
  return page;
}

/** Reaches a control with the Tab key alone, and then presses `keys` or types `text`. */
async function tabTo(
  locator,
  { keys = [], text = '' }: { keys?: string[]; text?: string } = { keys: ['Enter'] },
) {
  await locator.waitFor();
  // A control ignores keys until the action before has ended.
  await locator
    .page()
    .locator('[aria-busy=true], [aria-disabled=true]')
    .first()
    .waitFor({ state: 'detached' });
  const { keyboard } = locator.page();
  const isAhead = await locator.evaluate(
    (element) =>
      !(element.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING),
  );
  for (
    let presses = 0;
    !(await locator.evaluate((element) => element === document.activeElement));
    presses++
  ) {
    expect(presses, `Tab reaches ${locator}`).toBeLessThan(80);
    await keyboard.press(isAhead ? 'Tab' : 'Shift+Tab');
  }
  await keyboard.type(text);
  for (const key of keys) await keyboard.press(key);
}

const button = (page, name: string) => page.getByRole('button', { name, exact: true });
const link = (page, name: string) => page.getByRole('link', { name, exact: true });
const callOf = (page, tool: string) =>
  page.locator('.call', { has: page.locator(`> header strong:text-is("${tool}")`) }).last();
const rows = (page) => page.getByRole('navigation', { name: 'Runs' }).getByRole('link');

/** The view has no fault that axe finds in either scheme, and on a phone nothing is wider than the screen. */
async function expectAccessible(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ['dark', 375],
    ['light', 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate(
      `axe.run({ preload: false, resultTypes: ['violations'], runOnly: ['wcag2a', 'wcag2aa'] })`,
    );
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
}

describe('Runs, on a store of 10,000', () => {
  test('pages to the oldest run, and finds one by its id', async () => {
    const page = await open('#runs');
    await page.getByText('1–50').waitFor();
    expect(await rows(page).count()).toBe(50);
    await tabTo(button(page, 'Older'));
    await page.getByText('51–100').waitFor();
    await page.goto(`${dev.url.href}#runs?offset=9950`);
    await page.getByText('9951–10000').waitFor();
    expect(await button(page, 'Older').isDisabled()).toBe(true);
    await tabTo(page.getByRole('searchbox'), { text: 'old-5000', keys: ['Enter'] });
    await page.getByText('1–1', { exact: true }).waitFor();
    await tabTo(rows(page));
    expect(await callOf(page, 'lookup').textContent()).toContain('"total": 42');
  });

  test('a thread shows where each input came from and who approved, and no secret', async () => {
    const page = await open('#runs?thread=ada');
    const done = page.getByRole('article').first();
    const text = await done.textContent();
    for (const part of [
      'order from lookup',
      'key from the private value key',
      '“Refund to?” "card"',
      'Approved by grace',
      'Paid with {{private:key}}',
    ])
      expect(text).toContain(part);
    expect(await page.content()).not.toContain('sk-live');
    await tabTo(button(done, 'lookup'));
    expect(await page.locator('.call:focus').textContent()).toContain('"id": "2"');
    await expectAccessible(page);
  });

  test('a waiting approval is found and answered', async () => {
    const page = await open('#runs');
    await tabTo(page.getByLabel('Only unfinished'), { keys: ['Space'] });
    await page.getByText('1–1', { exact: true }).waitFor();
    await tabTo(rows(page));
    expect(await page.getByRole('group', { name: 'Approval of refund' }).textContent()).toContain(
      'pay orders/3',
    );
    await tabTo(button(page, 'Approve'));
    await page.getByText('Approved by toolwright dev').waitFor();
    await page.getByText('No run matches.').waitFor();
    expect(paid()).toBe('2 card\n3 card\n');
  });

  test('a write whose process died is in doubt, and is settled', async () => {
    await expect(dev.ask('call', { key: 'a', tool: 'ship', args: {}, dryRun: false })).rejects.toThrow(
      'exit code 3',
    );
    const page = await open('#runs?waiting=1');
    await tabTo(button(page, 'Load again'));
    await tabTo(rows(page).filter({ hasText: 'in doubt' }));
    await tabTo(page.getByLabel('Its result, as JSON'), { text: '"parcel 5' });
    await tabTo(button(page, 'Settle'));
    await page.getByText('The result must be JSON').waitFor();
    await expectAccessible(page);
    await page.getByLabel('Its result, as JSON').fill('"parcel 5"');
    await tabTo(button(page, 'Settle'));
    await page.getByRole('article').getByText('completed').waitFor();
    expect(await callOf(page, 'ship').textContent()).toContain('"parcel 5"');
  });
});

describe('Try', () => {
  test('a call is a dry run until that is turned off, and then asks for approval', async () => {
    const before = paid();
    const page = await open('#try?tool=refund');
    const answer = async () => {
      await tabTo(page.getByRole('combobox', { name: 'Refund to?' }), { text: 'v' });
      await tabTo(button(page, 'Answer'));
    };
    await tabTo(page.getByRole('textbox', { name: 'id' }), { text: '7', keys: ['Enter'] });
    await answer();
    await callOf(page, 'refund').getByText('orders/7').waitFor();
    await tabTo(page.getByRole('checkbox', { name: 'Dry run' }), { keys: ['Space'] });
    await tabTo(button(page, 'Run for real'));
    await answer();
    await button(page, 'Deny').waitFor();
    await expectAccessible(page);
    await tabTo(page.getByLabel('Reason to deny'), { text: 'Too late.' });
    await tabTo(button(page, 'Deny'));
    await page.getByText(/approval_denied.*Too late\./).waitFor();
    expect(paid()).toBe(before);
  });

  test('the form gives lists, enums and unions, and leaves out what is optional', async () => {
    const page = await open('#try?tool=echo');
    await tabTo(button(page, 'Add'));
    await tabTo(page.locator('#root_tags_0'), { text: 'new' });
    await tabTo(page.getByLabel('size'), { text: 'L' });
    await tabTo(page.locator('#root_to__anyof_select'), { text: 'shop' });
    await tabTo(page.getByLabel('floor'), { text: '2' });
    await page.locator('#root_coupon').waitFor();
    await tabTo(page.getByLabel('extra'), { text: '[1]', keys: ['Enter'] });
    const result = await callOf(page, 'echo').locator('pre').last().textContent();
    expect(JSON.parse(result)).toEqual({
      tags: ['new'],
      size: 'L',
      to: { kind: 'shop', floor: 2 },
      extra: [1],
    });
    await expectAccessible(page);

    await page.locator('#root_coupon__anyof_select').selectOption('null');
    await tabTo(page.getByLabel('Edit as JSON'), { keys: ['Space'] });
    expect(JSON.parse(await page.getByLabel('Arguments as JSON').inputValue()).coupon).toBeNull();
    await page.getByLabel('Arguments as JSON').fill('{ "size": "XL" }');
    await button(page, 'Dry run').click();
    await page.getByText('invalid_arguments').waitFor();
    expect(await callOf(page, 'echo').locator('pre').textContent()).toContain('XL');
  });

  test('an approval can edit the arguments, which are checked', async () => {
    const page = await open('#try?tool=credit');
    await page.getByRole('checkbox', { name: 'Dry run' }).uncheck();
    await tabTo(page.getByLabel('amount'), { text: '500', keys: ['Enter'] });
    await tabTo(button(page, 'Edit'));
    await page.getByLabel('Arguments to approve').fill('{ "amount": "much" }');
    await tabTo(button(page, 'Approve'));
    await page.locator('[aria-busy="false"]').getByText('Invalid answer').waitFor();
    await page.getByLabel('Arguments to approve').fill('{ "amount": 50 }');
    await tabTo(button(page, 'Approve'));
    await page.getByText('"Credited 50"').waitFor();
    expect(await callOf(page, 'credit').textContent()).toContain('Edited and approved by toolwright dev');
  });

  test('markup in a result stays text', async () => {
    const page = await open('#try?tool=review');
    await button(page, 'Dry run').click();
    expect(JSON.parse(await callOf(page, 'review').locator('pre').textContent())).toBe(MARKUP);
    expect(await page.locator('img, b').count()).toBe(0);
  });

  test('an agent gets a chat, which pauses, goes on and remembers', async () => {
    const clerk = await startDev(root, ['agent.ts']);
    onTestFinished(clerk.stop);
    const page = await open('#try', clerk);
    await tabTo(page.getByRole('checkbox', { name: 'Dry run' }), { keys: ['Space'] });
    await tabTo(page.getByLabel('Message'), { text: 'Refund order 9.', keys: ['Enter'] });
    await tabTo(page.getByRole('combobox', { name: 'Refund to?' }), { text: 'c' });
    await tabTo(button(page, 'Answer'));
    await tabTo(button(page, 'Approve'));
    await page.getByText('Order 9 is refunded.').waitFor();
    expect(paid()).toContain('9 card');
    await link(page, 'Tools').click();
    // OpenAI's strict mode requires every property.
    expect(
      JSON.parse(await page.locator('#tool-refund pre').first().textContent()).inputSchema.required,
    ).toContain('order');
    await link(page, 'Try').click();
    await tabTo(page.getByLabel('Message'), { text: 'Thanks.', keys: ['Enter'] });
    await page.getByText('I have seen 5 messages.').waitFor();
    await expectAccessible(page);
  });
});

describe('Tools', () => {
  test('the graph leads to a tool, with its rules and what is sent, and on to Try', async () => {
    const page = await open('');
    await tabTo(page.locator('svg a[href="#tool-refund"]'));
    const card = page.locator('section:target');
    expect(await card.locator('.tag').allTextContents()).toEqual(['write', 'destructive', 'asks a person']);
    expect(await card.locator('.rules li').allTextContents()).toContain('A person must approve each call.');
    await tabTo(card.getByText(/An agent is sent \d+ B, about \d+ tokens/));
    expect(JSON.parse(await card.locator('pre:visible').textContent()).inputSchema.properties).toHaveProperty(
      'order',
    );
    expect(await page.locator('#tool-review .tag').allTextContents()).toContain('untrusted');
    await expectAccessible(page);
    await tabTo(link(page, 'Try refund'));
    await page.getByRole('form', { name: 'Arguments of refund' }).waitFor();
  });

  test('a build error shows above the last good tools, and goes when it is mended', async () => {
    const page = await open('');
    await page.locator('.tool').getByText('Find an order.', { exact: true }).waitFor();
    writeFiles(root, { 'shop.ts': shop.replace('(id: string)', '(id: Map<string, string>)') });
    expect(await page.getByRole('alert').textContent()).toMatch(/shop\.ts:8:\d+[^]*Map/);
    expect(await page.locator('section.tool').count()).toBe(7);
    writeFiles(root, { 'shop.ts': shop.replace('Find an order.', 'Look one up.') });
    await page.locator('.tool').getByText('Look one up.', { exact: true }).waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);
  });
});
