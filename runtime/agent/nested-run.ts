import type { LocalRun } from '../call/engine.js';
import type { RunSettings } from '../call/run-context.js';
import { nestedStore } from './nested-store.js';
import type { Profile } from './profile.js';
import { read } from './state.js';

/** An agent at work on a run. */
export interface Caller {
  readonly profile: Profile;
  readonly run: LocalRun;
}

/** The run of an agent that works for another. It takes on the terms of whichever run calls for it. */
export class NestedRun implements Caller {
  readonly profile: Profile;
  readonly run: LocalRun;
  readonly #root: LocalRun;
  readonly #own: RunSettings;

  constructor(root: LocalRun, key: string, profile: Profile, caller: Caller) {
    const { threadId, dryRun } = root.journal.header;
    const grants = profile.engine.grants(caller.run.driver.settings.grants);
    const header = read(root, `run:${key}:0`) ? undefined : { threadId, dryRun, grants };
    this.profile = profile;
    this.run = profile.engine.create(`${root.id}/${key}`, {}, header, nestedStore(root, key));
    // Only the outer run can be resumed, so the agent need not remember this one.
    this.run.onIdle = this.run.onIdle?.bind(undefined, false);
    this.#root = root;
    this.#own = { ...this.run.driver.settings };
  }

  /** Use it while the run is held. */
  takeTerms(caller: Caller): void {
    const { run, profile } = this;
    const { grants, canPause, onInterrupt, listeners, answeredBy, approvalTtlMs } =
      caller.run.driver.settings;
    const { vault } = caller.run.executor;
    const inherited = Object.entries({ ...caller.profile.engine.privateData, ...vault.own }).filter(
      ([key]) => profile.engine.privateData[key] === undefined,
    );
    const privateData = { ...Object.fromEntries(inherited), ...this.#root.executor.vault.own };
    profile.engine.configure(run, { grants, privateData });
    run.executor.vault.adopt(vault.secrets);
    Object.assign(run.driver.settings, {
      canPause,
      answeredBy,
      approvalTtlMs: this.#own.approvalTtlMs ?? approvalTtlMs,
      onInterrupt: this.#own.onInterrupt ?? onInterrupt,
      listeners: [...new Set([...this.#own.listeners, ...listeners])],
    });
  }
}
