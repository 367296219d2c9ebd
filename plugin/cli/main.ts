#!/usr/bin/env node
import { createRequire } from 'node:module';
import { suggest } from '../../transformer/diagnostics/suggest.js';
import { type Command, UsageError } from './command.js';
import { exit } from './streams.js';

interface Entry {
  readonly usage: string;
  readonly summary: string;
  /** Lazy, so that a command that needs no compiler loads none. */
  readonly load: () => Promise<Command>;
}

const COMMANDS = new Map<string, Entry>(
  Object.entries({
    build: {
      usage: '[-p TSCONFIG] [--outDir FOLDER] [--target PROVIDER]... [--watch]',
      summary: 'Type-check and compile the project, in place of tsc, and write the manifest.',
      load: () => import('./commands/build.js'),
    },
    check: {
      usage: '[-p TSCONFIG] [--target PROVIDER]...',
      summary: 'Report mistakes in the tools, and what openai, anthropic or gemini would refuse or lose.',
      load: () => import('./commands/check.js'),
    },
    manifest: {
      usage: '[-p TSCONFIG] [--target PROVIDER]...',
      summary: 'Print the manifest as JSON.',
      load: () => import('./commands/manifest.js'),
    },
    types: {
      usage: '[-p TSCONFIG]',
      summary: 'Write toolwright-env.d.ts, with which calls by name are typed. Builds then keep it fresh.',
      load: () => import('./commands/types.js'),
    },
    inspect: {
      usage: '[-p TSCONFIG | MANIFEST] [--json]',
      summary:
        'List the tools, and the size of what a model is sent. With --json, print all that it is sent.',
      load: () => import('./commands/inspect.js'),
    },
    graph: {
      usage: '[-p TSCONFIG | MANIFEST] [--html] [--out FILE]',
      summary: 'Print the dependency graph as Mermaid, or as a page that also has what a model is sent.',
      load: () => import('./commands/graph.js'),
    },
    diff: {
      usage: 'OLD.json NEW.json',
      summary: 'Compare two manifests. Fails on a breaking change, or a new permission, secret or effect.',
      load: () => import('./commands/diff.js'),
    },
    audit: {
      usage: '[-p TSCONFIG | MANIFEST] [--untrusted ask|deny|allow] [--json]',
      summary:
        'List the paths from untrusted text and private data to a way out. Fails if one is not guarded.',
      load: () => import('./commands/audit.js'),
    },
    call: {
      usage: 'FILE TOOL [ARGS] [TOOL ARGS]... [--dry-run]',
      summary: 'Call a tool of the toolbox that FILE exports by default. Further pairs call its producers.',
      load: () => import('./commands/call.js'),
    },
    dev: {
      usage: 'FILE [--port PORT] [--locals JSON]',
      summary:
        'Serve a local page to see and try the toolbox or agent that FILE exports, and to read its runs.',
      load: () => import('./commands/dev.js'),
    },
    mcp: {
      usage: 'FILE [--dry-run] [--http [--port PORT] [--host HOST] [--allow-host NAME]...] [-- ARGS]',
      summary: 'Serve the toolbox that FILE exports by default to MCP clients, on stdio or over HTTP.',
      load: () => import('./commands/mcp.js'),
    },
    import: {
      usage:
        '[--out FILE] [--name CLASS] [--prefix PREFIX] [--trusted] [--check] (URL [--header LINE]... | -- COMMAND)',
      summary:
        "Write a typed toolset from a running MCP server. With --check, fail if the server's tools have changed.",
      load: () => import('./commands/import.js'),
    },
    migrate: {
      usage: '[PATHS] [-p TSCONFIG] [--write]',
      summary: 'Show how tools with zod schemas become typed functions. With --write, change the files.',
      load: () => import('./commands/migrate.js'),
    },
    init: {
      usage: '[DIRECTORY]',
      summary: "Add the plugin to the project's build, or print what to add.",
      load: () => import('./commands/init.js'),
    },
  }),
);

function helpFor(name: string): string {
  const { usage, summary } = COMMANDS.get(name)!;
  return `  toolwright ${name} ${usage}\n      ${summary}`;
}

async function main([name, ...args]: string[]): Promise<number> {
  const overview = `Usage:\n${[...COMMANDS.keys()].map(helpFor).join('\n')}`;
  if (name === '--version' || name === '-v') {
    console.log((createRequire(import.meta.url)('toolwright/package.json') as { version: string }).version);
    return 0;
  }
  if (name === '--help' || name === '-h' || name === 'help') {
    const [topic = ''] = args;
    console.log(COMMANDS.has(topic) ? `Usage:\n${helpFor(topic)}` : overview);
    return 0;
  }
  const entry = COMMANDS.get(name ?? '');
  if (!name || !entry) {
    console.error(name ? `Unknown command "${name}". ${suggest(name, [...COMMANDS.keys()], '')}` : overview);
    return 2;
  }
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  if (own.includes('--help') || own.includes('-h')) {
    console.log(`Usage:\n${helpFor(name)}`);
    return 0;
  }
  try {
    return await (await entry.load()).run(args);
  } catch (error) {
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'compile_failed') {
      console.error((error as Error).message);
      return exit(1);
    }
    if (!(error instanceof UsageError)) throw error;
    console.error(`${error.message}\n\nUsage:\n${helpFor(name)}`);
    return exit(2);
  }
}

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

process.exitCode = await main(process.argv.slice(2));
