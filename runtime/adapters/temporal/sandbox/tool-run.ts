import type { NamedRequest } from '../../../call/planning.js';
import { Run } from '../../../call/run.js';
import type { Interrupt, Outcome } from '../../../host.js';
import type { Store } from '../../../stores/store.js';
import { permissionFlags } from '../../../tools/permissions.js';
import type { Contract, Form, RunInput } from '../protocol.js';
import { ActivityExecutor, type Read } from './activity-executor.js';
import { historyStore } from './history-store.js';
import type { Work } from './session.js';
import type { Workers } from './workers.js';

/** One turn of calls, on the same `Run` that a toolbox uses. */
export class ToolRun implements Work {
  readonly #id: string;
  readonly #input: RunInput;
  readonly #workers: Workers;
  #run: Run<ActivityExecutor> | undefined;

  constructor(id: string, input: RunInput, workers: Workers) {
    this.#id = id;
    this.#input = input;
    this.#workers = workers;
  }

  get interrupts(): Interrupt[] {
    const run = this.#run;
    return run ? [...run.journal.open].flatMap((call) => run.driver.pathOf(call).interrupts) : [];
  }

  get contracts(): Contract[] {
    return [...(this.#run?.journal.open ?? [])].map(({ planned }) => ({
      tool: planned.tool,
      hash: planned.hash!,
    }));
  }

  formOf(id: string): Form | undefined {
    const call = this.#run?.journal.askers.get(id);
    return call && this.#run!.executor.formOf(call.tool.name, call.questions!.get(id)!);
  }

  async start(signal: AbortSignal): Promise<Outcome> {
    const { calls, threadId, dryRun = false, grants: own, maxConcurrency } = this.#input;
    const narrowing = own === undefined ? ~0 : permissionFlags(own);
    const plan = await this.#workers.call('plan', [calls]);
    const executor = new ActivityExecutor(this.#workers);
    const grants = plan.grants & narrowing;
    const setup = {
      id: this.#id,
      graph: executor.learn(plan),
      executor,
      store: historyStore(this.#workers) as Store,
      maxConcurrency: maxConcurrency ?? plan.maxConcurrency ?? Infinity,
      settings: { grants, approve: plan.approve, canPause: true, listeners: [] },
    };
    this.#run = new Run(setup, { threadId, dryRun, grants });
    const requests = calls.map(({ tool, id, useResults }, index): NamedRequest => ({
      tool,
      id,
      useResults,
      args: plan.admissions[index],
    }));
    return this.#run.turn(requests, { signal });
  }

  resume(answers: Readonly<Record<string, Read>>, signal: AbortSignal): Promise<Outcome> {
    return this.#run!.resume(answers, signal);
  }
}
