// The one rule of freshness. A reading is out of date once any write has started since it was taken. Before a write
// acts on it, it is taken again. The call goes on unless a model has seen a value that has changed.

import { type Ending, failure } from '../call/job.js';
import { partBlobs } from '../call/render.js';
import { clip } from '../errors.js';
import { ensure } from '../maps.js';
import { identityOf } from '../secrets/sealing.js';
import type { ToolGraph } from '../tool/graph.js';
import { inputsOf, RESULT_HANDLE } from '../tool/inputs.js';
import { isRepeatable } from '../tool/registered-tool.js';
import { readAgain } from './added-calls.js';
import { dependencyFailed, identityOfCall } from './inputs.js';
import type { Call, Source } from './journal.js';
import type { EdgeRun } from './run.js';

/** Whether any of a call's inputs is a reading. */
export function hasReading({ sources = [] }: Call, graph: ToolGraph): boolean {
  return sources.some(([, { tool }]) => isRepeatable(graph.entry(tool.name)));
}

/** Binds a call to fresh readings, or says why it must not go on. */
export async function refresh(run: EdgeRun, call: Call, isWrite: boolean): Promise<Ending | undefined> {
  const { scheduler, memory, executor } = run;
  const { graph } = scheduler;
  const locals = run.sponsors.get(call)?.terms.locals;
  const taken = new Map<string, Promise<Call>>();
  let refusal: Ending | undefined;

  /** The result that stands for `old` now, which is `old` itself while that and all its inputs are fresh. */
  async function current(old: Call): Promise<Call> {
    const { name } = old.tool;
    if (!isRepeatable(graph.entry(name))) return old;
    const { hash, inputSchema } = graph.entry(name)!;
    // After a deploy the producer may give more, which its consumer may need. Journals before version 3 have no safeguards.
    const isOutgrown = !!old.planned.safeguards && hash !== old.planned.hash;
    const isOutdated = isOutgrown || old.mark !== (await memory.markOf(old));
    const sources = await renewed(old.sources ?? []);
    if (refusal || !(isOutdated || sources.some(([, source], at) => source !== old.sources![at]![1])))
      return old;
    const args =
      old.planned.args ??
      (inputSchema.required?.length || inputsOf(graph, name)[0] ? undefined : { json: {} });
    if (!args || (hash !== old.planned.hash && !executor.stillFits(name, args, locals))) {
      refusal = stale(call, `the result of ${name} may be out of date. Call ${name} again.`);
      return old;
    }
    const key = `${name} ${identityOfCall(old, graph)}`;
    const fresh = await ensure(taken, key, () => readAgain(run, call, old, args, sources));
    if (fresh.ending!.error) refusal ??= dependencyFailed(call, fresh);
    return fresh;
  }

  /** Without a write to guard, only what the runtime fetched unseen in an earlier turn is brought up to date. */
  function renewed(sources: readonly Source[], isDue = (_source: Call) => true): Promise<Source[]> {
    return Promise.all(
      sources.map(async ([arg, source]): Promise<Source> => [
        arg,
        isDue(source) ? await current(source) : source,
      ]),
    );
  }

  /** Whether `consumer` would get other values. Notes in `news` the fresh results whose old ones a model has seen. */
  async function differs(consumer: Call, sources: readonly Source[], news: Set<Call>): Promise<boolean> {
    let isChanged = false;
    for (const [at, [arg, fresh]] of sources.entries()) {
      const old = consumer.sources![at]![1];
      if (old === fresh) continue;
      const [a, b] = [old.ending!.output, fresh.ending!.output];
      if (identityOf(a) === identityOf(b)) continue;
      if (a && b && (await executor.isSameInput(consumer.tool.name, arg, a, b))) continue;
      isChanged = true;
      if (old.isShown && !old.ending!.withheld) news.add(fresh);
      else await differs(old, fresh.sources!, news);
    }
    return isChanged;
  }

  const sources = await renewed(
    call.sources!,
    (source) => isWrite || (!source.isShown && source.turn !== call.turn),
  );
  if (refusal || taken.size === 0) return refusal;
  const news = new Set<Call>();
  const isChanged = await differs(call, sources, news);
  scheduler.bind(call, sources, isChanged);
  if (news.size === 0 || call.ending) return undefined;

  const lines = [...news].map((fresh) => {
    scheduler.append({ type: 'shown', call: call.index, source: fresh.index });
    memory.keep(fresh);
    const { output, shown = output } = fresh.ending!;
    const text = clip(
      JSON.stringify(partBlobs(shown ?? { json: null }).json),
      run.setup.maxResultChars ?? Infinity,
    );
    return `${fresh.tool.name} now gives {"result":${text},"${RESULT_HANDLE}":"${memory.handleOf(fresh)}"}`;
  });
  const advice = `If the call is still right, make it again with that ${RESULT_HANDLE}.`;
  const untrusted = [...news].flatMap(({ ending }) => ending!.untrusted ?? []);
  return { ...stale(call, `a result that you saw has changed.\n${lines.join('\n')}\n${advice}`), untrusted };
}

function stale({ tool }: Call, why: string): Ending {
  return failure('dependency_stale', `${tool.name} did not run, as ${why}`, true);
}
