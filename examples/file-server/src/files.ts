import { readdir, readFile, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { type ToolContext, toolify, toolset } from 'toolwright';
import { locate, type Workspace } from './roots.js';

const IMAGE_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
};

const MAX_MATCHES = 100;

type Context = ToolContext<Workspace>;

/** Reads and creates files under the roots. */
@toolset({ prefix: 'files' })
export class Files {
  /** List a folder. The names of folders end in a slash. */
  @toolify({ title: 'List a folder', openWorld: false })
  async list(path: string, context: Context): Promise<{ names: string[] }> {
    const entries = await readdir(await locate(context.locals, path), { withFileTypes: true });
    return { names: entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).sort() };
  }

  /** Read a text file. */
  @toolify({ title: 'Read a file', openWorld: false })
  async read(path: string, context: Context): Promise<string> {
    return readFile(await locate(context.locals, path), 'utf8');
  }

  /** Look at a PNG, JPEG, GIF or WebP image. */
  @toolify({ title: 'View an image', openWorld: false })
  async view(path: string, context: Context): Promise<Blob> {
    const type = IMAGE_TYPES[extname(path).toLowerCase()];
    if (!type) throw new Error(`${path} is not an image.`);
    return new Blob([await readFile(await locate(context.locals, path))], { type });
  }

  /** Find the first 100 lines that hold some text, in every file under a folder. */
  @toolify({ title: 'Search files', openWorld: false })
  async search(
    path: string,
    text: string,
    context: Context,
  ): Promise<{ matches: { file: string; line: number }[] }> {
    const files = await filesUnder(await locate(context.locals, path));
    const matches = [];
    for (const [at, file] of files.entries()) {
      const lines = (await readFile(file, { encoding: 'utf8', signal: context.signal })).split('\n');
      for (const [index, line] of lines.entries())
        if (line.includes(text)) matches.push({ file, line: index + 1 });
      context.progress({ done: at + 1, total: files.length, message: file });
      if (matches.length >= MAX_MATCHES) break;
    }
    return { matches: matches.slice(0, MAX_MATCHES) };
  }

  /** Create a text file. It never replaces one. */
  @toolify({ title: 'Create a file', permissions: ['write'], destructive: false, openWorld: false })
  async create(path: string, text: string, context: Context): Promise<void> {
    await writeFile(await locate(context.locals, path), text, { flag: 'wx' });
  }
}

/** Links are not followed, as they may lead out of the roots. */
async function filesUnder(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(await filesUnder(path));
    else if (entry.isFile()) found.push([path]);
  }
  return found.flat().sort();
}
