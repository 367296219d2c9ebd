/** One change that a tool would make. */
export interface DryRunPlan {
  readonly operation: string;
  readonly target: string;
  readonly before?: unknown;
  readonly after?: unknown;
  readonly notes?: string | readonly string[];
}

// A registered symbol is the same in every copy of the package, which a class is not.
const DRY_RUN_OUTCOME = Symbol.for('toolwright.DryRunOutcome');

/**
 * What a `dryRunCapable` tool returns in place of acting.
 * @toolwright DryRunOutcome
 */
export class DryRunOutcome {
  readonly tool: string;
  readonly plans: readonly DryRunPlan[];
  readonly warnings: readonly string[];

  constructor(outcome: { tool: string; plans?: readonly DryRunPlan[]; warnings?: readonly string[] }) {
    this.tool = outcome.tool;
    this.plans = outcome.plans ?? [];
    this.warnings = outcome.warnings ?? [];
    Object.defineProperty(this, DRY_RUN_OUTCOME, { value: true });
  }
}

export function isDryRunOutcome(value: unknown): value is DryRunOutcome {
  return typeof value === 'object' && value !== null && DRY_RUN_OUTCOME in value;
}
