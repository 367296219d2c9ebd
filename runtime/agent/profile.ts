import { ensure } from '../maps.js';
import {
  type Core,
  definitionsOf,
  type Offering,
  offeringOf,
  type ToolDefinition,
  type ToolGraph,
} from '../run/index.js';
import { TARGETS } from '../schema/dialects/index.js';
import type { Teamwork } from './edges.js';
import type { Planner } from './loop.js';
import { type Menu, menuOf } from './menu.js';
import type { CallableModel, LanguageModel } from './model/protocol.js';
import { callable } from './model/provider.js';
import type { AgentOptions } from './options.js';
import { askModel, type StepRequest, type StepResult, type StepSession } from './step.js';
import type { memberKey } from './swarm.js';

/** The key of an agent's profile. It is registered so that agents from two copies of the package can meet. */
export const PROFILE = Symbol.for('toolwright.agent');

/** What is behind an agent and lasts longer than an invocation. */
export class Profile implements Planner {
  readonly name: string;
  readonly core: Core;
  readonly options: Partial<AgentOptions>;
  readonly offering: Offering | undefined;
  /** A swarm's members, by the name of each one's tool. */
  readonly members = new Map<string, Profile>();
  // A swarm sets these on itself and its members, so a bundle without one leaves them out.
  declare memberKey?: typeof memberKey;
  declare teamwork?: Teamwork;
  /** The swarms that it is a member of. */
  declare swarms?: Profile[];
  readonly #menus = new WeakMap<readonly ToolDefinition[], Map<string, Menu>>();
  readonly #tellsThread = new WeakMap<ToolGraph, boolean>();
  readonly #references = new WeakMap<ToolGraph, unknown[]>();

  constructor(core: Core, options: Partial<AgentOptions>) {
    const { name = 'agent', model, dialect = 'none' } = options;
    for (const [option, least] of Object.entries({ maxSteps: 1, maxRetries: 0, maxHistory: 0 })) {
      const value = (options[option as keyof AgentOptions] ?? least) as number;
      if (!(value >= least && Math.floor(value) === value))
        throw new TypeError(`${option} must be a whole number, at least ${least}.`);
    }
    if (typeof name !== 'string' || !name) throw new TypeError('name must be some text.');
    if (dialect !== 'none' && !TARGETS.includes(dialect))
      throw new TypeError(`dialect must be ${TARGETS.join(', ')} or none.`);
    if (model) callable(model, name);
    this.name = name;
    this.core = core;
    this.options = options;
    this.offering = offeringOf(core, options.offer);
  }

  get model(): CallableModel {
    return callable(this.options.model ?? this.members.values().next().value?.model, this.name);
  }

  /** What its tools' `dependsOnAgent` name: agents, thunks and names. Throws if the tools cannot be used. */
  get references(): readonly unknown[] {
    const { graph, registry } = this.core;
    return ensure(this.#references, graph, () => {
      const finals = registry.tools.filter(({ entry }) => entry.finalTool).map(({ name }) => name);
      if (finals.length > 1)
        throw new Error(
          `Only one may give the final output of ${this.name}, but ${finals.join(' and ')} do.`,
        );
      return registry.tools.flatMap(({ origin }) => Object.values(origin.live.agents ?? {}));
    });
  }

  /** Whether its tools may learn their thread's id from a `ToolContext`. */
  get tellsThread(): boolean {
    const { graph, registry } = this.core;
    return ensure(
      this.#tellsThread,
      graph,
      () =>
        this.references.length > 0 ||
        registry.tools.some(({ spec, origin }) => 'context' in spec || spec.entry.isForeign || !origin.body),
    );
  }

  /** The tools that a request gives the model. They stay the same until a tool is added, so that prompt caches hit. */
  offer(
    grants: number,
    locals?: unknown,
    found?: readonly string[],
    model: LanguageModel = this.model,
    named?: readonly string[],
  ): Menu {
    const granted = definitionsOf(this.core, grants, locals);
    let shown = this.offering?.definitions(grants, found, locals) ?? granted;
    // A tool that the host names is given to the model even if a search or a script would otherwise lead to it.
    if (named) {
      const all = new Map([...granted, ...shown].map((tool) => [tool.name, tool]));
      shown = [...all.values()].filter(({ name }) => named.includes(name));
    }
    const byModel = ensure(this.#menus, shown, () => new Map<string, Menu>());
    return ensure(byModel, model.provider + model.modelId, () =>
      menuOf(this.core, granted, model, this.options, shown),
    );
  }

  ask(session: StepSession, request: StepRequest): Promise<StepResult> {
    return askModel(this, session, request);
  }
}

export function profileOf(agent: unknown): Profile | undefined {
  return (agent as { [PROFILE]?: Profile } | undefined)?.[PROFILE];
}
