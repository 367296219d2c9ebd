// Outcomes and interrupts to JSON and back.

import { seal, unseal } from '../../secrets/sealing.js';
import type { Interrupt, Outcome } from '../../host.js';
import { DryRunOutcome, isDryRunOutcome } from '../../tool/dry-run.js';
import { bytesOf, LARGEST_PIECE } from './pieces.js';
import type { WireOutcome } from './protocol.js';

/** The outcome, with `interrupts` in place of its own, or a stand-in from which its pages can be fetched. */
export function fitOutcome(
  outcome: Outcome,
  key: number,
  maxBytes: number,
  interrupts?: readonly Interrupt[],
): WireOutcome {
  const whole = packOutcome({ ...outcome, interrupts: interrupts ?? outcome.interrupts });
  if (bytesOf(JSON.stringify(whole)) <= maxBytes) return whole;
  const { id, status } = outcome;
  const count = Math.ceil(JSON.stringify(packOutcome(outcome)).length / LARGEST_PIECE);
  return { ...packOutcome({ id, status, calls: [], interrupts: interrupts ?? [] }), pages: { key, count } };
}

export function pageOf(outcome: Outcome, page: number): string {
  return JSON.stringify(packOutcome(outcome)).slice(page * LARGEST_PIECE, (page + 1) * LARGEST_PIECE);
}

function packOutcome(outcome: Outcome): WireOutcome {
  const { json, marks } = seal(outcome);
  const plans = outcome.calls.flatMap((call, index) => (isDryRunOutcome(call.output) ? [index] : []));
  return {
    ...(json as unknown as Outcome),
    ...(marks && { marks }),
    ...(plans.length > 0 && { plans }),
    ...('result' in outcome && isDryRunOutcome(outcome.result) && { isPlan: true }),
  };
}

export function unpackOutcome({ marks, plans = [], isPlan, pages: _pages, ...json }: WireOutcome): Outcome {
  const outcome = unseal({ json: json as never, marks }) as Outcome & { result?: DryRunOutcome };
  return {
    ...outcome,
    calls: outcome.calls.map((call, index) =>
      plans.includes(index) ? { ...call, output: new DryRunOutcome(call.output as DryRunOutcome) } : call,
    ),
    interrupts: outcome.interrupts.map(withPlan),
    ...(isPlan && { result: new DryRunOutcome(outcome.result!) }),
  };
}

export function withPlan(interrupt: Interrupt): Interrupt {
  return interrupt.plan ? { ...interrupt, plan: new DryRunOutcome(interrupt.plan) } : interrupt;
}
