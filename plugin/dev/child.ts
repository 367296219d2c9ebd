// The process that loads the user's file, and answers the server's requests about its toolbox.

import { resolve } from 'node:path';
import { messageOf } from '../../runtime/errors.js';
import { UsageError } from '../cli/command.js';
import { loadToolbox } from '../cli/load-toolbox.js';
import { boxApi } from './box-api.js';

export interface ToChild {
  readonly id: number;
  readonly method: string;
  readonly input: unknown;
}

export interface FromChild {
  /** Without an `id` it tells how the loading ended. */
  readonly toolwright: { readonly id?: number; readonly result?: unknown; readonly error?: string };
}

const { file, locals, reportTo } = JSON.parse(process.argv[2]!) as {
  file: string;
  locals?: unknown;
  reportTo: number;
};
// The file sees the arguments that `node FILE` would give it.
process.argv = [process.execPath, resolve(file)];
process.once('disconnect', () => process.exit());
if (!process.connected) process.exit();

function send(message: FromChild['toolwright']): void {
  process.send!({ toolwright: message } satisfies FromChild);
}

try {
  const api = boxApi(await loadToolbox(file, reportTo), locals);
  // Tools that are wired wrongly throw only when they are first listed.
  await api.tools();
  const methods = new Map(Object.entries(api) as [string, (input: unknown) => Promise<unknown>][]);
  process.on('message', async ({ id, method, input }: ToChild) => {
    try {
      if (!methods.has(method)) throw new Error(`There is no method "${method}".`);
      send({ id, result: await methods.get(method)!(input ?? {}) });
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
  });
  send({});
} catch (error) {
  const isExplained = error instanceof UsageError || (error as { code?: string })?.code === 'compile_failed';
  // Frames inside Node and inside packages say nothing about the user's mistake.
  const stack = (error as Error)?.stack?.replace(/\n +at .*(?:node:|node_modules|[\\/]dist[\\/]).*/g, '');
  send({ error: (!isExplained && stack) || messageOf(error) });
}
