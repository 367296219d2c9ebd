import { type ToolDefinition, ToolDefinitions } from '../call/definitions.js';
import type { Engine } from '../call/engine.js';
import { ensure } from '../graph/journal.js';
import type { ToolGraph } from '../graph/tool-graph.js';
import { TARGETS } from '../schema/dialects/index.js';
import type { CallableModel } from './model/protocol.js';
import { type Offer, offerOf, targetOf } from './offer.js';
import type { AgentOptions } from './options.js';

/** The key of an agent's profile. It is registered so that agents from two copies of the package can meet. */
export const PROFILE = Symbol.for('toolwright.agent');

/** What is behind an agent and lasts longer than an invocation. */
export class Profile {
  readonly name: string;
  readonly engine: Engine;
  readonly options: Partial<AgentOptions>;
  /** Of a swarm, by the name of each member's tool. */
  readonly members = new Map<string, Profile>();
  /** The swarms that it is a member of. */
  readonly swarms: Profile[] = [];
  readonly #definitions: ToolDefinitions;
  readonly #offers = new Map<readonly ToolDefinition[], Offer>();
  #graph: ToolGraph | undefined;
  #references: unknown[] = [];

  constructor(engine: Engine, options: Partial<AgentOptions>) {
    const { name = 'agent', model, dialect = 'none' } = options;
    for (const [option, least] of Object.entries({ maxSteps: 1, maxRetries: 0, maxHistory: 0 })) {
      const value = (options[option as keyof AgentOptions] ?? least) as number;
      if (!(value >= least && Math.floor(value) === value))
        throw new TypeError(`${option} must be a whole number, at least ${least}.`);
    }
    if (typeof name !== 'string' || !name) throw new TypeError(`An agent's name must be some text.`);
    if (dialect !== 'none' && !TARGETS.includes(dialect))
      throw new TypeError(`dialect must be ${TARGETS.join(', ')} or none.`);
    if (model && !['v3', 'v4'].includes(model.specificationVersion)) throw needsModel(name);
    this.name = name;
    this.engine = engine;
    this.options = options;
    this.#definitions = new ToolDefinitions(engine);
  }

  get model(): CallableModel {
    const model = this.options.model ?? this.members.values().next().value?.model;
    if (!model) throw needsModel(this.name);
    return model as CallableModel;
  }

  /** Anthropic refuses a forced tool choice while thinking is on. The model is then only told to call it. */
  get canForceTools(): boolean {
    const thinking = this.options.modelSettings?.providerOptions?.anthropic?.thinking;
    return !thinking || (thinking as { type?: string }).type === 'disabled';
  }

  /** What its tools' `dependsOnAgent` name: agents, thunks and names. Throws if the tools cannot be used. */
  get references(): readonly unknown[] {
    const { graph, registry } = this.engine;
    if (graph === this.#graph) return this.#references;
    const finals = registry.tools.filter(({ entry }) => entry.finalTool).map(({ name }) => name);
    if (finals.length > 1)
      throw new Error(`Only one may give the final output of ${this.name}, but ${finals.join(' and ')} do.`);
    this.#offers.clear();
    this.#graph = graph;
    return (this.#references = registry.tools.flatMap(({ binding }) =>
      Object.values(binding.live.agents ?? {}),
    ));
  }

  /** The same object for the same grants until a tool is added, so that prompt caches hit. */
  offer(grants: number): Offer {
    const definitions = this.#definitions.list(grants);
    const { model } = this;
    const { dialect = targetOf(model) } = this.options;
    return ensure(this.#offers, definitions, () =>
      offerOf(definitions, dialect === 'none' ? undefined : dialect),
    );
  }
}

export function profileOf(agent: unknown): Profile | undefined {
  return (agent as { [PROFILE]?: Profile } | undefined)?.[PROFILE];
}

export function needsModel(name: string): Error {
  return new TypeError(`${name} needs a model: an AI SDK language model (v3 or v4), such as openai('…').`);
}
