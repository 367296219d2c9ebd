// What must happen before an invocation may end: `alwaysExecute` tools, then the final tool.

import { callError } from '../errors.js';
import type { ManifestTool } from '../manifest.js';
import { callsOfTool, type CallStatus, type PlannedCall, type Session } from '../run/index.js';
import type { Menu } from './menu.js';

export class Duties {
  readonly #session: Session;
  readonly #final: ManifestTool | undefined;
  #owed: readonly ManifestTool[];

  constructor(session: Session, { always, final }: Omit<Menu, 'tools'>, forceFinalTool: boolean) {
    this.#session = session;
    this.#final = final;
    const isForced = final && (forceFinalTool || final.alwaysExecute);
    this.#owed = [...always.filter((entry) => entry !== final), ...(isForced ? [final] : [])];
  }

  /** The tools that have yet to run, the final one last. One that cannot succeed is not owed. */
  get owed(): readonly ManifestTool[] {
    const isSettled = ({ ending }: CallStatus): boolean => !!ending && !ending.error?.retryable;
    return (this.#owed = this.#owed.filter(({ name }) => !callsOfTool(this.#session, name).some(isSettled)));
  }

  /** The call whose output is the result. */
  get finalCall(): CallStatus | undefined {
    const calls = this.#final ? callsOfTool(this.#session, this.#final.name) : [];
    return calls.findLast(({ ending }) => ending?.status === 'ok');
  }

  /** The owed calls that take no arguments, which the runtime makes itself once the model has answered. */
  unprompted(): PlannedCall[] {
    const { owed } = this;
    const ready = owed.filter((entry) => this.#needsNoModel(entry));
    return ready
      .filter((entry) => entry !== this.#final || (entry.alwaysExecute && ready.length === owed.length))
      .map(({ name }) => ({ tool: name }));
  }

  /** A model's turn, changed so that the final tool does not run before one that is owed. */
  arrange(calls: readonly PlannedCall[]): readonly PlannedCall[] {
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
    return !inputSchema.required?.length && callsOfTool(this.#session, name).length === 0;
  }
}

export function namesOf(entries: readonly ManifestTool[]): string {
  return entries.map(({ name }) => name).join(' and ');
}

/** Refuses a request for an ending that the agent's tools rule out. */
export function checkEnding(
  agent: string,
  hasFinal: boolean,
  asked: { output?: object; forceFinalTool?: boolean },
): void {
  if (asked.forceFinalTool && !hasFinal)
    throw new Error(`forceFinalTool needs a finalTool, and ${agent} is granted none.`);
  if (asked.output && hasFinal) throw new Error(`${agent} has a finalTool, so it takes no output.`);
}
