import { dirname, relative, resolve, sep } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { watch } from 'chokidar';
import type { Builder } from './builder.js';

/** Lets an editor or a checkout finish writing. It outlasts the 50 ms in which chokidar drops a second change. */
const SETTLE_MS = 100;

/** Builds now, and again whenever an input changes, until the process is ended. */
export async function buildOnChange(builder: Builder): Promise<never> {
  const outputs = new Set<string>();
  const watched: string[] = [];
  let change = signal();

  async function cover(paths: Iterable<string>): Promise<void> {
    const fresh: string[] = [];
    for (const path of [...paths].map((one) => resolve(one)).filter((one) => !isSkipped(one))) {
      if (watched.some((root) => path === root || path.startsWith(root + sep))) continue;
      watched.push(path);
      fresh.push(path);
    }
    if (fresh.length === 0) return;
    const watcher = watch(fresh, { ignoreInitial: true, ignored: isSkipped });
    watcher.on('all', (_event, path) => {
      if (/\.(?:[cm]?[jt]sx?|json)$/.test(path) && !outputs.has(path)) change.raise();
    });
    watcher.on('error', (error) => console.error(`Cannot watch for changes: ${String(error)}`));
    // `events.once` would reject on such an error.
    await new Promise<void>((ready) => watcher.once('ready', ready));
  }

  const root = dirname(builder.tsconfig);
  const isSkipped = (path: string): boolean =>
    /(?:^|[\\/])(?:node_modules|\.git)(?:[\\/]|$)/.test(relative(root, path));

  await cover([root]);
  for (;;) {
    change = signal();
    const result = builder.build();
    for (const path of result.outputs) outputs.add(resolve(path));
    await cover(result.inputs);
    result.report.print();
    console.log(`${result.report.summary} Watching for file changes.`);
    await change.raised;
    await delay(SETTLE_MS);
  }
}

function signal(): { readonly raised: Promise<void>; readonly raise: () => void } {
  let raise!: () => void;
  const raised = new Promise<void>((resolvePromise) => (raise = resolvePromise));
  return { raised, raise };
}
