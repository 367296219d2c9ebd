import { Toolbox, type ToolboxOptions } from 'toolwright';
import { expect } from 'vitest';
import { compile } from '../../support/compile.js';

const source = `
import { dependsOnInterrupt, dependsOnTool, toolify, toolset, type ToolContext } from 'toolwright';

@toolset({ prefix: 'files' })
export class Files {
  readonly log: string[] = [];
  onWait = (_signal: AbortSignal) => {};

  @toolify({ destructive: true })
  remove(path: string) {
    this.log.push('remove ' + path);
    return { removed: path };
  }

  @toolify({ permissions: ['write'] })
  @dependsOnTool(() => Files.prototype.remove, 'removal')
  report(removal: { removed: string }) {
    this.log.push('report ' + removal.removed);
    return 'reported ' + removal.removed;
  }

  @toolify
  @dependsOnInterrupt('count', { prompt: 'How many?' })
  copy(path: string, count: number) {
    this.log.push('copy ' + path + ' ' + count);
    return { path, count };
  }

  @toolify
  @dependsOnTool(() => Files.prototype.copy, 'copies')
  total(copies: { count: number }) {
    return copies.count;
  }

  @toolify
  @dependsOnInterrupt('password', { prompt: 'Password?' })
  unlock(/** @format password */ password: string) {
    this.log.push('unlock');
    return 'unlocked with ' + password;
  }

  @toolify
  stat(tags: string[], since?: Date) {
    return { type: 'image', tags, since };
  }

  @toolify({ permissions: ['read'] })
  wait(context: ToolContext) {
    this.onWait(context.signal);
    return new Promise<void>(() => {});
  }
}

export const ping = toolify((): void => {}, { name: 'ping-all' });
`;

/** Tools for what the support desk does not have. The result opens a toolbox of them. */
export async function compileSamples() {
  const { module } = await compile(source);
  return (options: ToolboxOptions = {}) => {
    const files = new module.Files();
    return { files, box: new Toolbox({ tools: [files, module.ping], ...options }) };
  };
}

export const call = (name: string, args = {}) => ({ tool: `FILES_${name}`, args });

/** Matches what a model is shown of `remove`, which is a producer. */
export const removed = (path: string) =>
  expect.stringMatching(`^{"removed":"${path}","result_handle":"FILES_remove#[\\w.-]+"}$`);
