import type { ToolGraph } from '../tool/graph.js';
import { runsLast } from '../tool/runs-last.js';
import type { Call } from './journal.js';

/** In an agent's run, a call of a final tool waits for every call that does not itself wait for such a tool. */
export class FinalCalls {
  readonly #earlier = new Set<Call>();
  readonly #held = new Set<Call>();

  planned(call: Call, graph: ToolGraph): void {
    if (!runsLast(graph, call.tool.name)) this.#earlier.add(call);
  }

  /** Whether the call must wait. If so, `ended` gives it back once it may go. */
  holds(call: Call, graph: ToolGraph): boolean {
    const mustWait = this.#earlier.size > 0 && !!graph.entry(call.tool.name)?.finalTool;
    if (mustWait) this.#held.add(call);
    return mustWait;
  }

  /** Gives the calls that waited only for this one. */
  ended(call: Call): Call[] {
    if (!this.#earlier.delete(call) || this.#earlier.size) return [];
    const freed = [...this.#held];
    this.#held.clear();
    return freed;
  }
}
