// An offer decides which definitions a model is given, and adds a tool of its own. That tool has no body, so its
// calls take the one path as far as `Terms.delegate`, which brings them here.

import { unknownTool } from '../call/admit.js';
import { definitionsOf, type ToolDefinition } from '../call/definitions.js';
import { needsAgent } from '../call/job.js';
import type { ManifestTool } from '../manifest.js';
import type { Permissions } from '../tool/permissions.js';
import { RegisteredTool } from '../tool/registered-tool.js';
import { addOwn } from '../tool/registry.js';
import type { Core, SessionOptions } from './core.js';
import { delegateTo } from './nesting.js';
import type { Session } from './session.js';
import type { Delegated, Delegation } from './terms.js';

/** Registered, so that an offer made by another copy of the package is known. */
const PARTS = Symbol.for('toolwright.offer');

/** A way to put tools before a model: `toolSearch()` or `codeMode()`. */
export interface Offer {
  readonly [PARTS]: object;
}

/** The option that an agent, an MCP server and `toAiTools` share. */
export interface OfferOption {
  /** How the model is given the tools: `toolSearch()`, `codeMode()`, or both. By default it gets every definition. */
  readonly offer?: Offer | readonly Offer[];
}

/** A message of an agent's or of the AI SDK's. */
interface ChatMessage {
  readonly role: string;
  readonly content: unknown;
}

type ResultPart = { readonly toolName?: string; readonly output?: { readonly value?: unknown } };

export interface OfferView {
  readonly core: Core;
  /** Every granted tool, whatever an earlier offer has left out. */
  readonly granted: readonly ToolDefinition[];
  /** The names that searches have given so far, oldest first. */
  readonly found: readonly string[];
  /** Whether a tool is one that an offer added. */
  readonly isOwn: (name: string) => boolean;
  /** The definition of this offer's tool. */
  readonly own: (description: string) => ToolDefinition;
  /** Prints tools as TypeScript declarations. Only code mode provides it. */
  readonly declare: ((tools: readonly ToolDefinition[]) => string) | undefined;
}

/** A call of an offer's tool. */
export interface OfferCall extends Pick<OfferView, 'core' | 'declare'> {
  readonly session: Session;
  /** The session of the outermost run, whose journal keeps the inner runs. */
  readonly root: Session;
  readonly delegation: Delegation;
  /** Runs the agents that the calls of an inner run need. */
  readonly delegate: (session: Session, delegation: Delegation) => Promise<Delegated>;
}

export interface OfferParts {
  /** Two offers of one kind share their tool, so this must not depend on options. */
  readonly entry: Pick<ManifestTool, 'name' | 'inputSchema'> & Partial<ManifestTool>;
  show(tools: readonly ToolDefinition[], view: OfferView): readonly ToolDefinition[];
  answer(call: OfferCall): Promise<Delegated>;
  /** Present if it finds tools, and it then goes before the others. It reads their names from one of its results. */
  readonly namesIn?: (result: unknown) => string[];
  /** Present if the model calls tools through this offer. It gives the text that stands for their definitions. */
  readonly declare?: (tools: readonly ToolDefinition[], core: Core) => string;
}

export function defineOffer(parts: OfferParts): Offer {
  return { [PARTS]: { ...parts, Offering } };
}

const BAD_OFFER = 'offer must be toolSearch(), codeMode(), or an array with one of each.';

/** Gives nothing if there is no offer. Each offer carries the `Offering` class, so a bundle without one leaves it out. */
export function offeringOf(core: Core, offer: OfferOption['offer'] = []): Offering | undefined {
  const offers = [offer].flat();
  const parts = offers[0]?.[PARTS] as { readonly Offering: typeof Offering } | undefined;
  if (offers.length > 0 && !parts) throw new TypeError(BAD_OFFER);
  return parts && new parts.Offering(core, offer);
}

/** The offers of one agent, server or tool set. With none it lists every granted tool. */
export class Offering {
  readonly parts: readonly OfferParts[];
  readonly #core: Core;
  readonly #declare: OfferView['declare'];

  constructor(core: Core, offer: OfferOption['offer'] = []) {
    const parts = [offer].flat().map((one) => one?.[PARTS] as OfferParts);
    if (!parts.every(Boolean) || new Set(parts.map(({ entry }) => entry.name)).size < parts.length)
      throw new TypeError(BAD_OFFER);
    this.parts = parts.sort((a, b) => +!a.namesIn - +!b.namesIn);
    this.#core = core;
    const print = parts.find(({ declare }) => declare)?.declare;
    this.#declare = print && ((tools) => print(tools, core));
    for (const { entry } of parts) addOwn(core.registry, toolOf(entry));
  }

  /** Whether a model under these offers may call the tool. */
  has(name: string): boolean {
    const { graph, registry } = this.#core;
    return registry.own.has(name) ? !!this.#partsOf(name) : !!graph.entry(name);
  }

  /** Whether searches add to the definitions. Tools that are declared in a search's result need none. */
  get grows(): boolean {
    return !!this.parts[0]?.namesIn && !this.#declare;
  }

  /** The tools that a result adds to the definitions. */
  namesIn(tool: string, result: unknown): string[] {
    return (this.grows && this.#partsOf(tool)?.namesIn?.(result)) || [];
  }

  /** The tools that earlier searches found. They are read from the messages, so nothing else need be stored. */
  foundIn(messages: readonly ChatMessage[]): string[] {
    return (this.grows ? messages : [])
      .flatMap(({ role, content }) => (role === 'tool' ? (content as ResultPart[]) : []))
      .flatMap(({ toolName = '', output }) => this.namesIn(toolName, output?.value));
  }

  definitions(
    grants?: Permissions,
    found: readonly string[] = [],
    locals?: unknown,
  ): readonly ToolDefinition[] {
    const core = this.#core;
    const isOwn = (name: string): boolean => core.registry.own.has(name);
    const granted = definitionsOf(core, grants, locals);
    return this.parts.reduce((tools, parts) => {
      const entry = core.graph.entry(parts.entry.name)!;
      const { name, inputSchema } = entry;
      const own = (description: string): ToolDefinition => ({
        name,
        description,
        inputSchema,
        entry: { ...entry, description },
      });
      return parts.show(tools, {
        core,
        granted,
        found,
        isOwn,
        own,
        declare: this.#declare,
      });
    }, granted);
  }

  /** Answers a call of an offer's tool, and leaves any other work to `others`. */
  async delegate(
    session: Session,
    delegation: Delegation,
    others = this.#core.delegate?.work ?? withoutAgent,
    root = session,
  ): Promise<Delegated> {
    const core = this.#core;
    const { tool } = delegation.job;
    if (!core.registry.own.has(tool)) return others(session, delegation);
    const call = { core, session, root, delegation, delegate: others, declare: this.#declare };
    return this.#partsOf(tool)?.answer(call) ?? { error: unknownTool(tool, [], () => false) };
  }

  /** What an adapter adds to the options of each session. */
  get sessionOptions(): Pick<SessionOptions, 'delegate'> {
    return this.parts[0]
      ? { delegate: delegateTo((session, delegation) => this.delegate(session, delegation)) }
      : {};
  }

  #partsOf(name: string): OfferParts | undefined {
    return this.parts.find(({ entry }) => entry.name === name);
  }
}

async function withoutAgent(_session: Session, { job }: Delegation): Promise<Delegated> {
  return { error: needsAgent(job.tool).error };
}

function toolOf(given: OfferParts['entry']): RegisteredTool {
  const entry: ManifestTool = {
    id: `offer#${given.name}`,
    description: '',
    hash: 'offer',
    outputSchema: {},
    // An offer's tool needs no permission of its own, as each call that it makes is checked.
    permissions: [],
    tags: [],
    destructive: false,
    dryRunCapable: false,
    dependencies: [],
    ...given,
  };
  return new RegisteredTool({ name: given.name, spec: () => ({ entry }), live: {}, hasNoEdges: true });
}
