// What the body of a tool does. It knows some calls and judges the others by their names, so it proves nothing.

import type { Node } from 'typescript/ast';
import type { API } from 'typescript/sync';
import type { Effect } from '../../runtime/manifest.js';
import type { Bodies } from '../compilation.js';
import type { Behaviour, CallChain, ToolDeclaration } from '../declarations.js';
import type { Overlay } from '../project/overlay.js';
import type { Packages } from '../project/packages.js';
import type { Ask } from '../project/requests.js';
import type { Overrides } from '../project/subclasses.js';
import type { Symbols } from '../project/symbols.js';
import { unwrap } from '../project/syntax.js';
import { Accessors } from './accessors.js';
import { mayReadDryRun } from './dry-run.js';
import { returnsFetched } from './fetched.js';
import { Flow } from './flow.js';
import { memberOf } from './members.js';
import { type Meaning, Names } from './names.js';
import { isCall } from './outline.js';
import { type Finding, Reach, type Summaries } from './reach.js';
import { Timing } from './timing.js';
import { type Arguments, calleeOf, given, isFunction, UNKNOWN, type Values } from './values.js';

/** A function, or the method of that name of a class. The fields of a class tool are its input. */
export type Body =
  { readonly expression: Node } | { readonly owner: Node; readonly method: string | undefined };

/** A function that the runtime calls along with the body, such as `afterExecute` or a precondition's check. */
export interface Hook {
  readonly name: Node;
  readonly code: Node;
}

export type Tool = Pick<
  ToolDeclaration,
  'parameters' | 'arguments' | 'fields' | 'edges' | 'dryRunCapable' | 'declaresPermissions' | 'traits'
>;

const UNREAD: Behaviour = {
  effects: new Map([['unknown', []]]),
  logged: new Map(),
  returnsFetched: false,
  ignoresDryRun: false,
};

/** What is known of a program before any of its bodies is read. */
export interface Surroundings {
  readonly api: API;
  readonly overlay: Overlay;
  readonly packages: Packages;
  readonly overrides: Overrides;
  readonly readsBodies: Bodies;
  /** The result of `installersIn`. */
  readonly installers: readonly Node[];
  readonly learnt: Learnt;
}

/** What is found out about the nodes of a file. It holds from one build to the next, until a change reaches that file. */
export interface Learnt {
  readonly meanings: Map<Node, Meaning>;
  readonly summaries: Summaries;
}

/** Reads the bodies of the tools of one program. */
export class BodyReader {
  readonly #symbols: Symbols;
  readonly #names: Names;
  readonly #accessors: Accessors;
  readonly #timing: Timing;
  readonly #overrides: Overrides;
  readonly #readsBodies: Bodies;
  readonly #summaries: Summaries;

  constructor(symbols: Symbols, around: Surroundings) {
    this.#overrides = around.overrides;
    this.#readsBodies = around.readsBodies;
    this.#summaries = around.learnt.summaries;
    this.#symbols = symbols;
    this.#names = new Names(around.api, symbols, around.packages, around.learnt.meanings);
    this.#accessors = new Accessors(around.overlay, around.installers);
    this.#timing = new Timing(this.#names);
  }

  *read(body: Body, tool: Tool, hooks: readonly Hook[] = []): Ask<Behaviour> {
    const toolClass = 'owner' in body && tool.fields ? body.owner : undefined;
    const flow = new Flow(this.#names, this.#overrides, toolClass);
    const secrets = tool.edges.flatMap((edge) => (edge.kind === 'privateData' ? edge.arg.value : []));
    const isRisky = !tool.declaresPermissions || secrets.length > 0 || tool.dryRunCapable !== undefined;
    const isRead = { all: true, checked: isRisky || tool.traits.untrusted === undefined, risky: isRisky };
    if (!isRead[this.#readsBodies]) return UNREAD;
    const reach = new Reach(flow, this.#accessors, this.#timing, this.#summaries, secrets);
    const functions = functionsOf(flow, body);
    for (const one of functions) if (one.kind === 'written') this.#names.expect(one.node);
    // Waiting a round lets the tools that are scanned side by side share their first question.
    yield [];
    // A class tool is made anew for each call.
    const findings = toolClass
      ? [...reach.invoke({ kind: 'written', node: toolClass, frame: undefined }, given([]))]
      : [];
    const expression = 'expression' in body ? body.expression : undefined;
    findings.push(...functions.flatMap((one) => reach.run(one, inputsOf(tool), expression)));
    const fetches = [...reach.requests].some(
      ([owner, calls]) => calls.size > 0 && returnsFetched(owner, calls),
    );
    for (const { name, code } of hooks) {
      // `needsApproval` may be a flag that is known only at run time.
      const found = flow
        .of(code, undefined)
        .filter((one) => (one.kind === 'written' ? isFunction(one.node) : this.#timing.mayBeFunction(code)))
        .flatMap((one) => reach.run(one, given(UNKNOWN), code));
      findings.push(
        ...found.map(({ what, chain }) => ({
          what,
          chain: [name, ...chain.filter((step) => step !== name)],
        })),
      );
    }

    const effects = new Map<Effect, CallChain>();
    const logged = new Map<string, CallChain>();
    let mayWrite: CallChain | undefined;
    for (const finding of findings.toReversed()) {
      const { what } = finding;
      if (what.startsWith('logs ')) logged.set(what.slice('logs '.length), this.#chainOf(finding));
      else if (what === 'may_write') effects.set('unknown', (mayWrite = this.#chainOf(finding)));
      else effects.set(what as Effect, this.#chainOf(finding));
    }
    return {
      effects,
      mayWrite,
      logged,
      returnsFetched: fetches,
      ignoresDryRun: tool.dryRunCapable !== undefined && ignoresDryRun(functions, tool, toolClass),
    };
  }

  #chainOf({ chain }: Finding): CallChain {
    return chain.map((step) => {
      const callee = isCall(step) ? unwrap(calleeOf(step)) : step;
      return { name: nameOfCallee(callee), location: this.#symbols.locate(callee) };
    });
  }
}

function functionsOf(flow: Flow, body: Body): Values {
  if ('expression' in body) return flow.of(body.expression, undefined);
  return body.method ? memberOf(flow, [{ kind: 'instance', node: body.owner }], body.method) : [];
}

/** Arguments on the way are left out, as in `db.prepare(…).run`. */
function nameOfCallee(callee: Node): string {
  const text = callee.getText().replace(/\s+/g, '');
  const short = text.replace(/\(.+\)/, '(…)');
  return short.length > 60 ? `…${short.slice(-59)}` : short;
}

function inputsOf({ parameters }: Tool): Arguments {
  return (index) => {
    const parameter = parameters[index];
    if (parameter === undefined || (typeof parameter === 'object' && 'spread' in parameter))
      return given(UNKNOWN)(index);
    return given([typeof parameter === 'string' ? { kind: 'input', name: parameter } : { kind: 'input' }])(
      index,
    );
  };
}

function ignoresDryRun(functions: Values, tool: Tool, toolClass: Node | undefined): boolean {
  const code = functions.flatMap((one) => (one.kind === 'written' ? one.node : []));
  if (code.length === 0 || code.length < functions.length) return false;
  const contexts = tool.arguments.filter(({ isContext }) => isContext).map(({ name }) => name);
  return toolClass
    ? !mayReadDryRun([toolClass, ...code.map(({ parent }) => parent)], [...contexts, 'this'])
    : !mayReadDryRun(code, contexts);
}
