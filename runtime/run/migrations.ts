// Turns what earlier releases stored into today's shapes, as it is loaded.

import type { Journal } from './journal.js';
import { UNTRUSTED_MS } from '../stores/lifetimes.js';
import type { Kept } from './kept.js';
import { JOURNAL_VERSION, type LatestResult, type Opened } from './records.js';

/** Version 2 told by `threadGives` that a run was MCP's (`references`) or a framework's (`nothing`). */
export function migrateHeader(header: Opened & { readonly threadGives?: string }): Opened {
  if (header.version > JOURNAL_VERSION)
    throw new Error('This run was stored by a newer Toolwright. Upgrade the package.');
  if (!header.threadGives) return header;
  return {
    ...header,
    standsAlone: true,
    untrustedForMs: header.threadGives === 'references' ? UNTRUSTED_MS : undefined,
  };
}

/** The agent that owns a run. Before version 3 only an agent's notes told, and where they do not, it may be `asker`. */
export function agentOf({ header, notes }: Journal, asker: string | undefined): string | undefined {
  if (header.version > 2) return header.agent;
  const request = notes.get('request') as { agent?: string } | undefined;
  return request ? (request.agent ?? asker ?? 'agent') : asker;
}

/** It has neither arguments nor a write mark, so before a write the planner is asked for a new result. */
export function migrateResult(tool: string, { hash, handle, output, untrusted, added }: LatestResult): Kept {
  return [{ tool, handle, hash, added, ending: { status: 'ok', output, untrusted } }];
}
