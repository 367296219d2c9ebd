import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { launchChromium } from '../../support/chromium.js';
import { program } from '../../support/programs.js';
import { repository, writeFiles } from '../../support/project.js';
import { read } from '../../support/processes.js';
import { defaultApp } from './support/next-app.js';
import { appFolder, COMPILING, installNext, nextBuild, nextServer } from './support/next.js';

vi.setConfig({ testTimeout: 400_000 });

let home: string;
beforeAll(() => void (home = installNext()), 900_000);

function createApp(name: string) {
  const app = appFolder(home, name);
  writeFiles(app, defaultApp);
  return app;
}

const speed = (type: string) => ({ 'lib/speed.ts': `export type Speed = ${type};` });

describe.each(['turbopack', 'webpack'])('a default app with %s', (bundler) => {
  test('builds, and builds again with what has changed since', async () => {
    const app = createApp(`build-${bundler}`);
    const build = async () => {
      const { status, output } = await nextBuild(app, [`--${bundler}`]);
      expect(status, output).toBe(0);
      expect(output).not.toMatch(/warning/i);
      return read(app, '.next/server/app/tools.body');
    };
    expect(await build()).toContain('["slow","fast"]');
    expect(read(app, '.next/server/app/index.html')).toContain('twice is 42');
    expect(readdirSync(join(app, '.next'), { recursive: true }).join()).not.toContain('toolwright.manifest');

    // The bundler's own cache cannot know of a new file that nothing imports.
    writeFiles(app, { 'lib/more.d.ts': 'interface Label { colour?: string }' });
    expect(await build()).toContain('colour');
  });

  test('follows an indirect type in development, through a mistake and its fix', async () => {
    const app = createApp(`dev-${bundler}`);
    const { url, output } = await nextServer(app, ['dev', `--${bundler}`]);
    const serves = (text: string) =>
      vi.waitFor(
        async () =>
          expect(await (await fetch(`${url}/tools`)).text(), output().slice(0, 3000)).toContain(text),
        COMPILING,
      );
    await serves('["slow","fast"]');
    writeFiles(app, speed(`'slow' | 'express'`));
    await serves('["slow","express"]');
    writeFiles(app, speed('symbol'));
    await serves('not_json');
    writeFiles(app, speed(`'slow' | 'mended'`));
    await serves('["slow","mended"]');
  });
});

test('examples/next-chat keeps two users apart, and shows each the order that an approval would refund', async () => {
  const example = join(repository, 'examples/next-chat');
  const app = join(home, 'next-chat');
  cpSync(example, app, {
    recursive: true,
    filter: (path) => !['node_modules', '.next'].includes(basename(path)),
  });
  // `next build` checks types, so this fails it if a tool's parts are untyped.
  writeFiles(app, {
    'typed.ts': `import type { ChatMessage } from './lib/tools';
type Refund = Extract<ChatMessage['parts'][number], { type: 'tool-refundOrder'; state: 'output-available' }>;
export const amount = (part: Refund): number => part.output.amount;
// @ts-expect-error The order is injected, so it is no input.
export const order = (part: Refund) => part.input.order;`,
  });
  const { status, output } = await nextBuild(app, [], program('node'));
  expect(status, output).toBe(0);
  expect(read(app, 'toolwright-env.d.ts')).toBe(read(example, 'toolwright-env.d.ts'));

  const { url } = await nextServer(app, ['start'], program('node'));
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const [ada, ben] = await Promise.all(
    ['Ada', 'Ben'].map(async (user) => {
      const page = await browser.newPage();
      page.setDefaultTimeout(COMPILING.timeout);
      await page.goto(url, { waitUntil: 'networkidle' });
      const press = (name: string) => page.getByRole('button', { name }).click();
      await press(`Sign in as ${user}`);
      return {
        press,
        open: (path: string) => page.goto(url + path, { waitUntil: 'networkidle' }),
        sees: (text: string) => page.getByText(text).waitFor(),
        text: () => page.locator('main').innerText(),
        async send(text: string) {
          await page.getByLabel('Message').fill(text);
          await press('Send');
        },
      };
    }),
  );

  // Both calls have the same id and the same arguments, and wait at the same time.
  await Promise.all([ada.send('Refund order 7'), ben.send('Refund order 7')]);
  await ada.sees('Refund order 7: Teapot, €42?');
  await ben.sees('Refund order 7: Bicycle, €380?');
  await ben.press('Approve');
  await ben.sees('Refunded €380 for the Bicycle.');
  await ada.press('Deny');
  await ada.sees('Nothing was changed.');

  await ben.send('Show order 7');
  await ben.sees('Found order 7: Bicycle, €380 (refunded)');
  await ada.send('Show order 7');
  await ada.sees('Anything else?');
  expect(await ada.text()).not.toMatch(/Bicycle|refunded/i);
  expect(await ben.text()).not.toContain('Teapot');

  // The agent asks its question in the page, and then for approval, each in a request of its own.
  for (const [user, day] of [
    [ada, 'Monday'],
    [ben, 'Friday'],
  ] as const) {
    await user.open('/agent');
    await user.send('Return order 7');
    await user.sees('When shall we pick it up?');
    await user.press(day);
    await user.sees(`id: "7", pickup: "${day}"`);
  }
  await ada.press('Approve');
  await ada.sees('The Teapot will be picked up on Monday.');
  await ben.press('Deny');
  await ben.sees('Nothing was changed.');
});
