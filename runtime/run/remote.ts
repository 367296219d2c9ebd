import { Run, type RunSetup } from './run.js';
import { Session } from './session.js';
import type { Terms } from './terms.js';

/**
 * Begins a run that no toolbox of this process is behind, and that its caller keeps alive. The result opens a
 * session on it for each request.
 */
export function openRemote(
  setup: Omit<RunSetup, 'keeper' | 'storeOnPause' | 'onUse'>,
): (terms: Terms) => Session {
  const run = new Run(setup);
  return (terms) => new Session(run, terms);
}
