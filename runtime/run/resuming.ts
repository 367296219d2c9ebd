// What must hold before a stored run goes on. Each check throws, and leaves the run as it is.

import { ToolError } from '../errors.js';
import type { Answers } from '../host.js';
import type { Turn } from './journal.js';
import type { Run } from './run.js';

export function checkContracts({ journal, scheduler }: Run): void {
  for (const { planned } of journal.open) {
    if (scheduler.graph.entry(planned.tool)?.hash === planned.hash) continue;
    throw new Error(
      `${planned.tool} has changed or gone since this run began. The run is intact: resume it with the ` +
        `earlier version, or cancel it.`,
    );
  }
}

/** Checked before any answer is taken, so that an approval is not spent on a call that cannot run. */
export function checkOwnKeys({ journal, scheduler, executor }: Run): void {
  for (const { tool } of journal.open) {
    for (const edge of scheduler.graph.entry(tool.name)!.dependencies) {
      if (edge.kind !== 'privateData' || !executor.vault.keyring.isWithheld(edge.key)) continue;
      throw new ToolError(
        'private_data_missing',
        `This run began with a private value of its own for "${edge.key}", which ${tool.name} needs. The run is ` +
          `intact: give that privateData again to resume it, or cancel it.`,
      );
    }
  }
}

/** The turns that are unfinished or that `answers` belong to, or else the last. */
export function turnsToReport({ journal, executor }: Run, answers: Answers): Turn[] {
  if (typeof answers !== 'object') throw new TypeError('Give the answers as { [interrupt.id]: answer }.');
  const answered = Object.keys(answers).map((id) => {
    const call = journal.askers.get(id);
    if (call) return call.turn;
    const message = `This run has no interrupt "${executor.vault.redactText(id)}". Give each answer under its interrupt's id.`;
    throw new ToolError('invalid_answer', message);
  });
  const wanted = new Set(answered);
  const chosen = journal.turns.filter((turn) => turn.open > 0 || wanted.has(turn));
  return chosen[0] ? chosen : journal.turns.slice(-1);
}
