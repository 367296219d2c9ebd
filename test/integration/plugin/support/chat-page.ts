import { COMPILING } from './next.js';

/** Opens a page of examples/next-chat in a new tab, and gives what a user can do there. */
export async function signInTo(context, url: string, path: string, user: string) {
  const page = await context.newPage();
  page.setDefaultTimeout(COMPILING.timeout);
  const button = (name: string) => page.getByRole('button', { name });
  const press = (name: string) => button(name).click();
  const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const type = (label: string, text: string) => page.getByLabel(label).fill(text);
  await page.goto(url + path, { waitUntil: 'networkidle' });
  await press(`Sign in as ${user}`);
  await sees(`Hello, ${user}`);
  async function send(text: string) {
    await type('Message', text);
    await press('Send');
  }
  return {
    page,
    button,
    press,
    sees,
    type,
    send,
    text: (): Promise<string> => page.locator('main').innerText(),
    /** Goes as far as the approval. */
    async ask() {
      await send(path === '/' ? 'Refund order 7' : 'Return order 7');
      if (path !== '/') await press('Monday');
      await button('Approve').click({ trial: true });
    },
    /** The order's status on the server. */
    async status() {
      const found = page.getByText(/^Found order.*\)$/);
      const count = await found.count();
      await send('Show order 7');
      return /\((\w+)\)/.exec(await found.nth(count).innerText())![1];
    },
    /** The next request is lost on its way to the server, or its response on the way back. */
    cut: (lost: 'request' | 'response') =>
      page.route(
        '**/api/*',
        async (route) => {
          if (lost === 'response') await route.fetch();
          await route.abort();
        },
        { times: 1 },
      ),
  };
}
