import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { launchChromium } from '../../support/chromium.js';
import { program } from '../../support/programs.js';
import { repository, writeFiles } from '../../support/project.js';
import { read } from '../../support/processes.js';
import { signInTo } from './support/chat-page.js';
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

describe('examples/next-chat', () => {
  const example = join(repository, 'examples/next-chat');
  const PHONE = { width: 320, height: 640 };

  let browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser?.close());

  async function build() {
    const app = join(home, 'next-chat');
    cpSync(example, app, {
      recursive: true,
      filter: (path) => !['node_modules', '.next'].includes(basename(path)),
    });
    // `next build` checks types, so this fails it if a tool's parts are untyped.
    writeFiles(app, {
      'typed.ts': `import type { ChatMessage } from './lib/chat';
type Return = Extract<ChatMessage['parts'][number], { type: 'tool-returnOrder'; state: 'output-available' }>;
export const address = (part: Return): string => part.input.address;
// @ts-expect-error The day is the user's answer, so it is no input.
export const day = (part: Return) => part.input.day;`,
    });
    const { status, output } = await nextBuild(app, [], program('node'));
    expect(status, output).toBe(0);
    expect(read(app, 'toolwright-env.d.ts')).toBe(read(example, 'toolwright-env.d.ts'));
    return app;
  }
  let built: Promise<string> | undefined;

  /** Starts a server with untouched orders. Each user signs in on a phone of their own, unless `beside` another. */
  async function serve(path: string) {
    const { url } = await nextServer(await (built ??= build()), ['start'], program('node'));
    return async (user: string, beside?) => {
      const context = beside?.page.context() ?? (await browser.newContext({ viewport: PHONE }));
      if (!beside) onTestFinished(() => context.close());
      return signInTo(context, url, path, user);
    };
  }

  describe.each([
    {
      path: '/',
      prompts: ['Refund order 7: Teapot, €42?', 'Refund order 7: Bicycle, €380?'],
      done: /Refunded €\d+ for the \w+\./,
      changed: 'refunded',
    },
    {
      path: '/agent',
      prompts: ['Return order 7: Teapot, on Monday?', 'Return order 7: Bicycle, on Monday?'],
      done: /The \w+ will be picked up at 1 Main Street on Monday\./,
      changed: 'returned',
    },
  ])('the page $path', ({ path, prompts, done, changed }) => {
    test('asks each user about their own order, records the change, and gives reasons', async () => {
      const signIn = await serve(path);
      const [ada, ben] = await Promise.all([signIn('Ada'), signIn('Ben')]);
      // Both calls have the same id and the same arguments, and wait at the same time.
      await Promise.all([ada.ask(), ben.ask()]);
      expect(await ada.page.locator('legend').innerText()).toBe(prompts[0]);
      expect(await ben.page.locator('legend').innerText()).toBe(prompts[1]);
      expect(await ben.text()).not.toMatch(/[{}"]/);

      await ben.press('Approve');
      await ben.sees(done);
      await ada.type('Reason', 'It was a gift.');
      await ada.press('Deny');
      await ada.sees('Denied. It was a gift.');
      expect([await ada.status(), await ben.status()]).toEqual(['paid', changed]);

      await ben.send(prompts[1]!);
      await ben.sees(/^An order is refunded or returned only once\.$/);
      await ben.send('Show order 9');
      await ben.sees(/^There is no order 9\.$/);
      expect(await ada.text()).not.toContain('Bicycle');
      expect(await ben.text()).not.toMatch(/Teapot|[{}"]/);
    });

    test('takes no approval from a tab whose user has been replaced in another', async () => {
      const signIn = await serve(path);
      const ada = await signIn('Ada');
      await ada.ask();
      const ben = await signIn('Ben', ada);
      await ada.press('Approve');
      await ada.sees('Ada is no longer signed in.');
      expect(await ben.status()).toBe('paid');

      // The thread keeps the users apart even if the page names the new one.
      const claimingBen = (route) =>
        route.continue({ postData: { ...route.request().postDataJSON(), user: 'Ben' } });
      await ada.page.route('**/api/*', claimingBen);
      await ada.press('Try again');
      await ada.sees('This is no longer waiting for an answer.');
      expect(await ben.status()).toBe('paid');
      expect(await ada.text()).not.toMatch(done);
    });

    test.each(['request', 'response'] as const)(
      'goes on after the %s of an approval is lost',
      async (lost) => {
        const signIn = await serve(path);
        const [ada, ben] = await Promise.all([signIn('Ada'), signIn('Ben')]);
        await Promise.all(
          [ada, ben].map(async (user) => {
            await user.ask();
            await user.cut(lost);
            await user.press('Approve');
            await user.sees('The connection was lost.');
          }),
        );
        await ada.press('Try again');
        await ada.sees(done);
        expect(await ada.status()).toBe(changed);
        expect(await ada.page.getByText(done).count()).toBe(1);

        expect(await ben.status()).toBe(lost === 'request' ? 'paid' : changed);
        await ben.sees('No reply came, so this may have run.');
        await ben.cut(lost);
        await ben.send('Show order 9');
        await ben.press('Try again');
        await ben.sees('There is no order 9.');
      },
    );

    test('withdraws an approval with a new message, and fits a phone', async () => {
      const ada = await (await serve(path))('Ada');
      await ada.send('x'.repeat(200));
      await ada.ask();
      expect(await ada.page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
      for (const control of await ada.page.locator('button:visible, input:visible').all())
        expect((await control.boundingBox()).height).toBeGreaterThanOrEqual(44);

      expect(await ada.status()).toBe('paid');
      await ada.sees('Withdrawn by your next message.');
      expect(await ada.button('Approve').count()).toBe(0);
      await ada.ask();
      await ada.press('Approve');
      await ada.sees(done);
    });
  });

  test('a lost answer to a question is asked for again, also after a lost approval', async () => {
    const ada = await (await serve('/agent'))('Ada');
    await ada.ask();
    await ada.cut('request');
    await ada.press('Approve');
    await ada.sees('The connection was lost.');
    await ada.send('Return order 7');
    await ada.sees('Friday');
    await ada.cut('response');
    for (const name of ['Friday', 'Try again', 'Friday', 'Approve']) await ada.press(name);
    await ada.sees('The Teapot will be picked up at 1 Main Street on Friday.');
  });

  test('a double click on an answer approves nothing, and an edit is checked and then run', async () => {
    const ada = await (await serve('/agent'))('Ada');
    const { clock, mouse } = ada.page;
    await ada.send('Return order 7');
    // While the clock stands still, the second click comes at once, however slow the machine is.
    await clock.install({ time: 0 });
    await clock.pauseAt(3_600_000);
    await ada.press('Friday');
    await ada.button('Approve').scrollIntoViewIfNeeded();
    const { x, y } = await ada.button('Approve').boundingBox();
    await mouse.click(x + 5, y + 5);
    await clock.resume();

    await ada.type('Pickup address', 'No');
    await ada.press('Approve');
    await ada.sees(/address.*5/);
    await ada.type('Pickup address', '2 Mill Lane');
    await ada.press('Approve');
    await ada.sees('Anything else?');
    expect((await ada.text()).match(/.*will be picked up.*/g)).toEqual([
      'The Teapot will be picked up at 2 Mill Lane on Friday.',
    ]);
  });
});
