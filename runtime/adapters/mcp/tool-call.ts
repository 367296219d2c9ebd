import type { ClientCapabilities } from '@modelcontextprotocol/server';
import { callError } from '../../errors.js';
import {
  type Core,
  isScript,
  type PlannedCall,
  render,
  type Rendered,
  replay,
  type Session,
  type SessionOptions,
} from '../../run/index.js';
import { canonical } from '../../schema/canonical.js';
import type { Json } from '../../schema/schema.js';
import { type Forms, nextQuestions, obstacle, readAnswers, toForms } from './forms.js';
import { digest, Handles, HOUR_MS, randomToken, toolOf } from './handles.js';
import { badHandle, explain, type Needs, needsOf } from './needs.js';
import { type Pause, pause, redeem } from './pauses.js';
import { inTurn } from './turns.js';

const MAX_BAD_ANSWERS = 3;

export interface CallRequest {
  readonly name: string;
  readonly args: Record<string, unknown>;
  /** Its `threadId` is the caller's id. */
  readonly options: SessionOptions & { readonly signal: AbortSignal };
  readonly client: ClientCapabilities | undefined;
}

/** Where a request leaves its call: ended, or waiting for forms. */
export type Step =
  | { readonly rendered: Rendered; readonly handle?: string }
  | { readonly forms: Forms; readonly requestState: string };

/** A call whose result the model does not see. */
const added = (tool: string): PlannedCall => ({ tool, added: true });

/** One `tools/call`, as a run of its own that knows only the results whose handles it passes. */
export class ToolCall {
  readonly #core: Core;
  readonly #request: CallRequest;
  readonly #needs: Needs;
  readonly #handles: Handles;
  /** The store's write that ends the handle of an earlier equal call, as this one starts. */
  #replacing: Promise<unknown> | undefined;

  constructor(core: Core, request: CallRequest) {
    this.#core = core;
    this.#request = request;
    this.#needs = needsOf(core.graph, request.name, request.args);
    this.#handles = new Handles(core, request.options.threadId, !!request.options.dryRun);
  }

  begin(): Promise<Step> {
    const { name, options } = this.#request;
    const { args, handles, paired, gates, readings } = this.#needs;
    return this.#inTurn(async () => {
      const found = await this.#handles.find(handles);
      const bad =
        handles.find((handle) => !found.has(handle)) ?? (paired[0] && (await this.#firstUsed(paired)));
      const writes = readings[0] ? await this.#lastWrites() : [];
      const session: Session = this.#core.open(this.#optionsFor(() => session));
      const id = crypto.randomUUID();
      if (bad !== undefined) {
        await session.turn([{ tool: name, args, id, refusal: badHandle(name, bad) }]);
        return { rendered: render(session.calls[0]!) };
      }
      replay(session, [...found.values()].flat());
      // The handle of its own held call only marks the boundary, and picks no result.
      const useResults = handles.filter((handle) => toolOf(handle) !== name);
      return session.hold(async () => {
        await session.turn([{ tool: name, args, id, useResults }, ...gates.map(added)], options);
        return this.#conclude(session, { writes, badAnswers: 0 });
      });
    });
  }

  /** `responses` is a string if the client failed to ask, and says why. */
  async answer(requestState: string, responses: Record<string, unknown> | string | undefined): Promise<Step> {
    // Arguments that are too deep to digest cannot be those of a call that paused.
    const owner = await this.#owner().catch(() => '');
    let current: Session;
    return this.#inTurn(() =>
      redeem(
        this.#core,
        requestState,
        owner,
        this.#optionsFor(() => current),
        async (session, state) => {
          current = session;
          const questions = nextQuestions(session.interrupts);
          const answers = typeof responses === 'string' ? undefined : readAnswers(questions, responses);
          const declined =
            'The person declined to answer, so it did not run. Do not retry it unless asked to.';
          if (!answers) await this.#refuse(session, typeof responses === 'string' ? responses : declined);
          else if (await this.#isStale(session, state.writes)) {
            const message = `Another call has changed what ${this.#request.name} would act on, so it did not run. Call it again.`;
            await session.refuse(session.calls[0]!, callError('dependency_stale', message, true));
          } else
            await session.resume(Object.keys(answers)[0] ? answers : undefined, this.#request.options.signal);
          const isRefused = session.interrupts.some(({ error }) => error);
          return this.#conclude(session, {
            writes: state.writes,
            badAnswers: isRefused ? state.badAnswers + 1 : 0,
          });
        },
      ),
    );
  }

  async #conclude(session: Session, state: Omit<Pause, 'owner'>): Promise<Step> {
    const { name, client } = this.#request;
    const call = session.calls[0]!;
    const open = call.ending ? [] : session.interrupts;
    const problem = state.badAnswers >= MAX_BAD_ANSWERS && open.find(({ error }) => error)?.error!.message;
    const reason = open[0] && (problem || obstacle(open, client));
    if (reason) await this.#refuse(session, reason);
    // A script may catch the refusal, and come to other questions.
    if (reason && !call.ending && isScript(this.#core.graph, name))
      return this.#conclude(session, { ...state, badAnswers: 0 });
    // What was added for the call may still have questions, which nobody needs answered now.
    if (call.ending && session.interrupts[0]) await session.resume(undefined, AbortSignal.abort());

    const { paired, readings, handles } = this.#needs;
    const isUsed = call.hasStarted || !call.ending;
    for (const handle of paired) await this.#handles.put(`used ${handle} ${name}`, isUsed, 24 * HOUR_MS);
    for (const tool of call.hasStarted ? readings : [])
      await this.#handles.put(`write ${tool}`, randomToken(), HOUR_MS);
    if (!call.ending) {
      const requestState = pause(session, { ...state, owner: await this.#owner() });
      return { forms: toForms(nextQuestions(open)), requestState };
    }
    await this.#replacing;
    const handle = this.#core.graph.node(name).isNeeded
      ? await this.#handles.keep(session, handles)
      : undefined;
    const rendered = render(call);
    if (!rendered.error || call.hasStarted) return { rendered, handle };
    return {
      rendered: { ...rendered, error: explain(rendered.error, this.#core.graph, name, handles) },
      handle,
    };
  }

  #refuse(session: Session, reason: string): Promise<void> {
    const code = session.interrupts[0]!.kind === 'approval' ? 'approval_denied' : 'invalid_answer';
    return session.refuse(session.calls[0]!, callError(code, reason));
  }

  /** Whether another write acted on the same readings while this one waited, and they now read differently. */
  async #isStale(session: Session, writes: readonly Json[]): Promise<boolean> {
    if (canonical(writes) === canonical(await this.#lastWrites())) return false;
    const taken = session.calls.slice(1).filter((call) => call.ending);
    const fresh = this.#core.open({
      ...this.#request.options,
      threadGives: 'nothing',
      pauses: () => false,
    });
    await fresh.turn(
      taken.map(({ tool }) => added(tool)),
      this.#request.options,
    );
    return taken.some((call, at) => canonical(call.ending) !== canonical(fresh.calls[at]!.ending));
  }

  async #firstUsed(paired: readonly string[]): Promise<string | undefined> {
    const marks = await this.#handles.get(paired.map((handle) => `used ${handle} ${this.#request.name}`));
    return paired.find((_handle, at) => marks[at]);
  }

  async #lastWrites(): Promise<Json[]> {
    return (await this.#handles.get(this.#needs.readings.map((tool) => `write ${tool}`))).map(
      (mark) => mark ?? null,
    );
  }

  /** A caller's calls that would act on the same reading, or use up the same handle, go one at a time. */
  #inTurn(work: () => Promise<Step>): Promise<Step> {
    const { readings, paired } = this.#needs;
    return (readings[0] ?? paired[0]) ? inTurn(this.#core, this.#request.options, work) : work();
  }

  #optionsFor(session: () => Session): SessionOptions {
    const { name, options } = this.#request;
    if (!this.#core.graph.node(name).isNeeded) return options;
    return {
      ...options,
      onEvent: (event) => {
        // A failure of the store shows when the result is kept.
        if (event.type === 'call_start' && event.tool === name)
          this.#replacing = Promise.allSettled([this.#handles.keep(session(), this.#needs.handles)]);
        return options.onEvent?.(event);
      },
    };
  }

  #owner(): Promise<string> {
    const { name, args, options } = this.#request;
    return digest([options.threadId, !!options.dryRun, this.#core.grants(options.grants), name, args]);
  }
}
