import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { imports } from '../../../support/analyse.js';
import { launchChromium } from '../../../support/chromium.js';
import { toolwright } from '../../../support/cli.js';
import { createProject, repository, scratchFolder } from '../../../support/project.js';

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

async function open(project: string) {
  const file = join(scratchFolder(), 'graph.html');
  expect(toolwright(['graph', '--html', '--out', file], project)).toMatchObject({ stderr: '', status: 0 });
  const page = await browser.newPage({ offline: true });
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  expect(requests).toHaveLength(1);
  return page;
}

test('the page lays out the support desk, and a click leads to the schema', async () => {
  const page = await open(join(repository, 'examples/support-desk'));
  const boxes = await Promise.all((await page.locator('.node rect').all()).map((box) => box.boundingBox()));
  const labels = await Promise.all(
    (await page.locator('.node text:not(.caption)').all()).map((text) => text.boundingBox()),
  );
  // Eight of the nine tools have an edge, and there are a secret and a question.
  expect(boxes).toHaveLength(10);
  const overlap = (a, b) =>
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  expect(labels.filter((label, index) => label.width > boxes[index].width)).toEqual([]);

  await page.locator('svg a', { hasText: 'BILLING_quote' }).click();
  expect(await page.locator('section:target h2').textContent()).toBe('BILLING_quote');
  const schema = JSON.parse(await page.locator('section:target pre').first().textContent());
  expect(schema.inputSchema.properties.reason.enum).toEqual(['late', 'damaged', 'unwanted']);
});

test.each(['support-desk', 'mail-assistant', 'swarm'])(
  'the page of %s has exactly what is sent',
  async (name) => {
    const project = join(repository, 'examples', name);
    const { definitions, mcp } = JSON.parse(toolwright(['inspect', '--json'], project).stdout);
    const page = await open(project);
    const sentTo = async (hasText) =>
      (await page.locator('details', { hasText }).locator('pre').allTextContents()).map((text) =>
        JSON.parse(text),
      );
    expect(await sentTo('An agent is sent')).toEqual(definitions);
    expect(await sentTo('An MCP client is sent')).toEqual(mcp);
  },
);

test("users' text stays text", async () => {
  const markup = '</text></pre><img src=x><b>&amp;';
  const page = await open(
    createProject({
      'a.ts': `${imports}export const a = toolify((kind: '${markup}', ok: boolean) => 1, { description: '${markup}', use: [dependsOnInterrupt('ok', { prompt: '${markup}' })] });`,
    }),
  );
  expect(await page.locator('img, b').count()).toBe(0);
  expect(await page.locator('section > p').textContent()).toBe(markup);
  expect(await page.locator('.person text').first().textContent()).toBe(markup);
});
