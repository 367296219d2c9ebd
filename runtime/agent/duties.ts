// What must happen before an invocation may end: `alwaysExecute` tools, then the final tool.

import type { NamedRequest } from '../call/planning.js';
import { callError } from '../errors.js';
import type { Call, Journal } from '../graph/journal.js';
import type { ManifestTool } from '../manifest.js';
import type { Offer } from './offer.js';

export class Duties {
  readonly #journal: Journal;
  readonly #final: ManifestTool | undefined;
  #owed: readonly ManifestTool[];

  constructor(journal: Journal, { always, final }: Offer, forceFinalTool: boolean) {
    this.#journal = journal;
    this.#final = final;
    const isForced = final && (forceFinalTool || final.alwaysExecute);
    this.#owed = [...always.filter((entry) => entry !== final), ...(isForced ? [final] : [])];
  }

  /** The tools that have yet to run, the final one last. One that cannot succeed is not owed. */
  get owed(): readonly ManifestTool[] {
    const isSettled = ({ ending }: Call): boolean => !!ending && !ending.error?.retryable;
    return (this.#owed = this.#owed.filter(({ name }) => !this.#journal.tool(name).calls.some(isSettled)));
  }

  /** The call whose output is the result. */
  get finalCall(): Call | undefined {
    const calls = this.#final ? this.#journal.tool(this.#final.name).calls : [];
    return calls.findLast(({ ending }) => ending?.status === 'ok');
  }

  /** The owed calls that need no model, now that it has answered. */
  unprompted(): NamedRequest[] {
    const { owed } = this;
    const ready = owed.filter((entry) => this.#needsNoModel(entry));
    return ready
      .filter((entry) => entry !== this.#final || (entry.alwaysExecute && ready.length === owed.length))
      .map(({ name }) => ({ tool: name }));
  }

  /** A model's turn, changed so that the final tool does not run before one that is owed. */
  arrange(calls: readonly NamedRequest[]): readonly NamedRequest[] {
    const isPlanned = ({ name }: ManifestTool): boolean => calls.some(({ tool }) => tool === name);
    const final = this.#final;
    if (!final || !isPlanned(final)) return calls;
    const missing = this.owed.filter((entry) => !isPlanned(entry));
    if (missing.every((entry) => this.#needsNoModel(entry)))
      return [...calls, ...missing.map(({ name }) => ({ tool: name }))];
    const message = `${final.name} runs last. Call ${namesOf(missing)}, then ${final.name} again.`;
    const refusal = callError('await_pending', message, true);
    return calls.map((call) => (call.tool === final.name ? { ...call, refusal } : call));
  }

  #needsNoModel({ name, inputSchema }: ManifestTool): boolean {
    return !inputSchema.required?.length && this.#journal.tool(name).calls.length === 0;
  }
}

export function namesOf(entries: readonly ManifestTool[]): string {
  return entries.map(({ name }) => name).join(' and ');
}
