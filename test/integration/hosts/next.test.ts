import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { writeFiles } from '../../support/project.js';
import { read } from '../../tsc/support/processes.js';
import { defaultApp } from './support/next-app.js';
import { appFolder, COMPILING, installNext, nextBuild, nextServer } from './support/next.js';

vi.setConfig({ testTimeout: 400_000 });

let home: string;
beforeAll(() => void (home = installNext()), 400_000);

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
