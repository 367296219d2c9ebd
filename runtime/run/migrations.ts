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

/**
 * The name of the agent that owns a run. Before version 3 only the agent's notes recorded that. If they name none, the
 * run counts as owned by `asker`, who wants to resume it.
 */
export function agentOf({ header, notes }: Journal, asker: string | undefined): string | undefined {
  if (header.version > 2) return header.agent;
  const request = notes.get('request') as { agent?: string } | undefined;
  return request ? (request.agent ?? asker ?? 'agent') : asker;
}

/**
 * Reads a result that a thread kept before version 3. It has neither arguments nor a write mark, so the runtime cannot
 * repeat it, and asks the planner for a new one before a write.
 */
export function migrateResult(tool: string, { hash, handle, output, untrusted, added }: LatestResult): Kept {
  return [{ tool, handle, hash, added, ending: { status: 'ok', output, untrusted } }];
}
