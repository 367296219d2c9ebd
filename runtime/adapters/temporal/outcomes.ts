// Outcomes and interrupts to JSON and back.

import { seal, unseal } from '../../secrets/sealing.js';
import type { Interrupt, Outcome } from '../../host.js';
import { DryRunOutcome, isDryRunOutcome } from '../../tool/dry-run.js';
import type { WireOutcome } from './protocol.js';

export function packOutcome(outcome: Outcome): WireOutcome {
  const { json, marks } = seal(outcome);
  const plans = outcome.calls.flatMap((call, index) => (isDryRunOutcome(call.output) ? [index] : []));
  return {
    ...(json as unknown as Outcome),
    ...(marks && { marks }),
    ...(plans.length > 0 && { plans }),
    ...('result' in outcome && isDryRunOutcome(outcome.result) && { isPlan: true }),
  };
}

export function unpackOutcome({ marks, plans = [], isPlan, ...json }: WireOutcome): Outcome {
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
