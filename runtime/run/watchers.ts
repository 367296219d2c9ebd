import { ensure } from '../maps.js';
import type { Turn } from './journal.js';

interface Watcher {
  readonly turns: readonly Turn[];
  readonly settle: () => void;
}

/** Those who wait for turns. A turn's end looks only at its own watchers, as thousands of turns may overlap. */
export class Watchers {
  readonly #all = new Set<Watcher>();
  readonly #byTurn = new Map<Turn, Watcher[]>();
  #due: Watcher[] = [];

  add(turns: readonly Turn[], settle: () => void): void {
    const watcher = { turns, settle };
    this.#all.add(watcher);
    this.#due.push(watcher);
    for (const turn of turns) if (turn.open > 0) ensure(this.#byTurn, turn, () => []).push(watcher);
  }

  turnEnded(turn: Turn): void {
    this.#due.push(...(this.#byTurn.get(turn) ?? []));
    this.#byTurn.delete(turn);
  }

  /** Settles those whose turns have ended, or all of them if the run has stopped. */
  notify(hasStopped: boolean): void {
    const due = hasStopped ? this.#all : this.#due;
    this.#due = [];
    for (const watcher of due) {
      if (!this.#all.has(watcher) || !(hasStopped || watcher.turns.every((turn) => turn.open === 0)))
        continue;
      watcher.settle();
      this.#all.delete(watcher);
    }
  }
}
