// Follows the calls of one tool through the project's code.

import {
  type Decorator,
  isCallExpression,
  isClassLikeDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import { listed, unwrap } from '../project/syntax.js';
import type { Accessors } from './accessors.js';
import { callbacksOf } from './callbacks.js';
import { leftBy } from './decorated.js';
import type { Flow } from './flow.js';
import { effectsOfCall } from './library-calls.js';
import { baseOf, memberOf } from './members.js';
import { assignmentsTo, decoratorsAround, isCall, isForward, outlineOf } from './outline.js';
import { overriddenIn } from './replaced.js';
import { inputsIn, looksLikeLogging } from './secrets.js';
import { CALLS_BACK, type Outcome } from './table.js';
import type { Timing } from './timing.js';
import { callMayWrite, constructs, decoratorMayWrite, functionMayWrite, isErrorClass } from './unfollowed.js';
import {
  type Arguments,
  argumentsOf,
  type Call,
  calleeOf,
  type Frame,
  frameAround,
  frameFor,
  given,
  isCode,
  isFunction,
  isOpaque,
  type Library,
  type Parts,
  PICKED,
  UNKNOWN,
  type Value,
  type Values,
  type Written,
} from './values.js';

export interface Finding {
  /** An effect, or the name of a private parameter that is logged. */
  readonly what: Exclude<Outcome, 'log'> | `logs ${string}`;
  /** The calls and the uses of accessors that lead to it, from the outside in. */
  readonly chain: readonly Node[];
}

/** What functions and calls do whatever the arguments, which the tools of one program share. */
export type Summaries = Map<Node, readonly Finding[]>;

/** Calls nested deeper than this are unknown. */
const MOST_DEPTH = 100;

/** A function whose arguments matter is entered anew for each call. Past this many times for one tool, it is unknown. */
const MOST_REENTRIES = 2000;

type Mark = { readonly lookups: number; readonly cuts: number };

const CANNOT_TELL: readonly Finding[] = [{ what: 'unknown', chain: [] }];

const MAY_WRITE: Finding = { what: 'may_write', chain: [] };

/** Whether the value that was called could not be followed, as opposed to something that it calls in turn. */
const isUnfollowed = ({ what, chain }: Finding): boolean => what === 'unknown' && chain.length === 0;

/** As in `onUpdate?.()`, which does nothing where the caller gave no such argument. */
function isOptionalCallback(flow: Flow, { node }: Call, callee: Parts): boolean {
  if (!isCallExpression(node) || !node.questionDotToken || callee.kind !== SyntaxKind.Identifier)
    return false;
  const meaning = flow.names.of(callee);
  const declaration = meaning?.kind === 'declared' ? meaning.nodes[0] : undefined;
  return (
    declaration?.kind === SyntaxKind.Parameter && assignmentsTo(callee.text!, declaration.parent).length === 0
  );
}

/** What the language gives to a callback. A method such as `map` gives each element of its list first. */
function elementsFor(flow: Flow, { node, frame }: Call, method: string): Arguments {
  const { expression: list }: Parts = unwrap(calleeOf(node));
  if (!list || !/^(?:map|flatMap|forEach|filter|find\w*|some|every)$/.test(method)) return given(PICKED);
  const elementsOf = (one: Value): Values =>
    one.kind === 'written' && one.node.kind === SyntaxKind.ArrayLiteralExpression
      ? memberOf(flow, [one], undefined)
      : PICKED;
  return (index) => (index === 0 ? flow.of(list, frame).flatMap(elementsOf) : PICKED);
}

export class Reach {
  /** For each function of the tool itself, its calls that make a request. */
  readonly requests = new Map<Node, Set<Node>>();
  readonly #flow: Flow;
  readonly #accessors: Accessors;
  readonly #timing: Timing;
  readonly #secrets: readonly string[];
  readonly #shared: Summaries;
  readonly #own: Summaries = new Map();
  readonly #entered = new Set<Node>();
  readonly #open: Node[] = [];
  #reentries = 0;
  /** How often a circle or a limit cut the search short. What was found under such a cut is not shared. */
  #cuts = 0;

  constructor(
    flow: Flow,
    accessors: Accessors,
    timing: Timing,
    shared: Summaries,
    secrets: readonly string[],
  ) {
    this.#flow = flow;
    this.#accessors = accessors;
    this.#timing = timing;
    this.#secrets = secrets;
    // Only a tool with secrets looks at what is logged, so it cannot use what the others found.
    this.#shared = secrets.length > 0 ? new Map() : shared;
  }

  /** Calls the function of a tool. `expression` is absent for a method. */
  run(target: Value, argument: Arguments, expression: Node | undefined): readonly Finding[] {
    const found = [...this.invoke(target, argument), ...this.#sendResult(target, argument, expression)];
    if (!found.some(isUnfollowed)) return found;
    if (!expression) return [...found, MAY_WRITE];
    const mayWrite = functionMayWrite(this.#timing, expression, target);
    return mayWrite ? [...found, { ...MAY_WRITE, chain: [expression] }] : found;
  }

  /** The runtime copies a result, which runs the getters in it. */
  #sendResult(target: Value, argument: Arguments, expression: Node | undefined): Finding[] {
    if (!isCode(target)) return [];
    const [flow, frame, { results }] = [this.#flow, frameFor(target, argument), outlineOf(target.node)];
    const readers = this.#accessors.readersOf(
      flow,
      () => results.flatMap((result) => flow.of(result, frame)),
      () => [
        ...results.map((one) => flow.names.typeAt(one)),
        ...this.#timing.resultsOf(expression ?? target.node),
      ],
    );
    return this.#runReaders(readers, frame);
  }

  /** Each chain starts at the name of the getter, as no call of it is in sight. */
  #runReaders(readers: Values, frame: Frame | undefined): Finding[] {
    return readers.flatMap((reader) => {
      const name = reader.kind === 'written' ? ((reader.node as Parts).name ?? reader.node) : undefined;
      return this.#unseen(reader, frame).map(({ what, chain }) => ({
        what,
        chain: name ? [name, ...chain] : chain,
      }));
    });
  }

  /** Calls a value. `call` is absent where the runtime or a library does. */
  invoke(target: Value, argument: Arguments, call?: Call): readonly Finding[] {
    if (target.kind === 'library') return this.#library(target, call);
    if (target.kind === 'written' && isFunction(target.node)) return this.#enter(target, argument);
    if (target.kind === 'written' && isClassLikeDeclaration(target.node))
      return this.#construct(target, argument);
    return call ? [...CANNOT_TELL, ...this.#handOver(call, given(UNKNOWN))] : CANNOT_TELL;
  }

  #enter(target: Written, argument: Arguments): readonly Finding[] {
    const { node } = target;
    const isAnySelf = target.self === node.parent && !overriddenIn(this.#flow.overrides, node.parent)?.size;
    const isPlain = !target.frame && (!target.self || isAnySelf);
    const isRoot = this.#open.length === 0;
    const known = isPlain && !isRoot && this.#recall(node);
    const refusal = known || this.#refuse(node);
    if (refusal) return refusal;

    const outline = outlineOf(node);
    const frame = frameFor(target, argument);
    const [start, found, requests] = [this.#mark(frame), new Map<string, Finding>(), new Set<Node>()];
    this.#flow.names.expect(node);
    this.#entered.add(node);
    this.#open.push(node);
    for (const call of outline.calls) {
      let findings = isPlain && this.#recall(call);
      if (!findings) {
        const before = this.#mark(frame);
        findings = this.#call({ node: call, frame });
        if (isPlain) this.#keep(call, findings, before, frame);
      }
      for (const { what, chain } of findings) {
        if (!found.has(what)) found.set(what, { what, chain: [call, ...chain] });
        if (what.startsWith('http')) requests.add(call);
      }
    }
    const add = (findings: readonly Finding[], ...way: Node[]): void => {
      for (const { what, chain } of findings)
        if (!found.has(what)) found.set(what, { what, chain: [...way, ...chain] });
    };
    for (const handler of outline.handlers)
      add(this.#unseen({ kind: 'written', node: handler, frame: undefined }, frame));
    for (const { use, code } of this.#accessors.runBy(this.#flow, node)) add(this.#unseen(code, frame), use);
    for (const decorator of decoratorsAround(node, target.self))
      add(this.#decorator(decorator), decorator.expression);
    this.#open.pop();
    if (isRoot) this.requests.set(node, requests);
    const findings = [...found.values()];
    if (isPlain) this.#keep(node, findings, start, frame);
    return findings;
  }

  /** Code that runs with no call in sight, and so has no name to be judged by. */
  #unseen(code: Value, around: Frame | undefined): readonly Finding[] {
    if (code.kind !== 'written') {
      const found = this.invoke(code, given(UNKNOWN));
      return found.some(isUnfollowed) ? [...found, MAY_WRITE] : found;
    }
    const frame = code.frame ?? frameAround(code.node, around);
    return isFunction(code.node) ? this.#enter({ ...code, frame }, given(UNKNOWN)) : [];
  }

  /** A decorator may put a function of its own in a method's place. */
  #decorator(decorator: Decorator): readonly Finding[] {
    const known = this.#recall(decorator);
    if (known) return known;
    const [flow, cuts, { expression, parent }] = [this.#flow, this.#cuts, decorator];
    const makers = isCall(expression) ? flow.of(calleeOf(expression), undefined) : [];
    // The functions among a marker's arguments are hooks, or belong to other tools.
    const isMarker = makers.some((one) => one.kind === 'library' && one.module.startsWith('toolwright'));
    const found = isMarker ? [] : this.#decoration(expression, undefined, isClassLikeDeclaration(parent));
    if (cuts === this.#cuts) this.#shared.set(decorator, found);
    return found;
  }

  #decoration(expression: Node, frame: Frame | undefined, isOnClass: boolean): readonly Finding[] {
    return this.#flow.of(expression, frame).flatMap((decorator) => {
      if (isCode(decorator))
        return leftBy(this.#flow, decorator).flatMap((code) => this.#unseen(code, undefined));
      const maker = 'made' in decorator ? decorator.made : undefined;
      if (maker && (calleeOf(maker.node) as Parts).text === 'applyDecorators')
        return listed(argumentsOf(maker.node)).flatMap((part) =>
          this.#decoration(part, maker.frame, isOnClass),
        );
      return decoratorMayWrite(maker ? calleeOf(maker.node) : expression, decorator, isOnClass)
        ? [MAY_WRITE]
        : [];
    });
  }

  /** What to answer in place of entering a function, at a circle or a limit. */
  #refuse(node: Node): readonly Finding[] | undefined {
    // A wrapper, such as `retry`, may be open twice with different callbacks.
    const isCircle = this.#open.indexOf(node) !== this.#open.lastIndexOf(node);
    const isSpent = this.#entered.has(node) && (this.#reentries += 1) > MOST_REENTRIES;
    if (!isCircle && !isSpent && this.#open.length < MOST_DEPTH) return undefined;
    this.#cuts += 1;
    return isCircle ? [] : CANNOT_TELL;
  }

  #recall(node: Node): readonly Finding[] | undefined {
    return this.#shared.get(node) ?? this.#own.get(node);
  }

  #mark({ lookups }: Frame): Mark {
    return { lookups, cuts: this.#cuts };
  }

  /** Remembers the findings of a function or a call, unless its arguments were looked at since the mark. */
  #keep(node: Node, findings: readonly Finding[], since: Mark, { lookups }: Frame): void {
    if (lookups === since.lookups) (since.cuts === this.#cuts ? this.#shared : this.#own).set(node, findings);
  }

  #call(call: Call): readonly Finding[] {
    const flow = this.#flow;
    const callee: Parts = unwrap(calleeOf(call.node));
    const method = callee.kind === SyntaxKind.PropertyAccessExpression ? callee.name!.text! : '';
    if (callee.kind === SyntaxKind.ImportKeyword || method === 'bind') return [];
    let targets = flow.of(callee, call.frame);
    if (targets.length === 0 && isOptionalCallback(flow, call, callee)) return [];
    // An input that is annotated with a library's type is taken to be of that library.
    if (targets.some(({ kind }) => kind === 'library'))
      targets = targets.filter(({ kind }) => kind !== 'input');
    if (targets.some(isOpaque)) {
      const typed = flow.names.ofType(callee);
      if (typed) targets = [...targets, ...flow.meant(typed, call.frame)];
    }
    const written = flow.argumentsAt(call);
    const isForwarded = isForward(callee) && flow.names.of(callee)?.kind === 'library';
    const argument: Arguments = !isForwarded
      ? written
      : method === 'call'
        ? (index) => written(index + 1)
        : given(UNKNOWN);
    // Something that was never seen to be given a value may have been given one elsewhere.
    const found = (targets.length > 0 ? targets : UNKNOWN).flatMap((target) =>
      this.#judged(target, argument, call),
    );
    return this.#secrets.length > 0 && looksLikeLogging(call.node)
      ? [...this.#logged(call), ...found]
      : found;
  }

  #judged(target: Value, argument: Arguments, call: Call): readonly Finding[] {
    const found = this.invoke(target, argument, call);
    if (constructs(call) && isErrorClass(target)) return found.filter((one) => !isUnfollowed(one));
    const mayWrite = found.some(isUnfollowed) && callMayWrite(this.#flow, this.#timing, call, target);
    return mayWrite ? [...found, MAY_WRITE] : found;
  }

  #construct(type: Written, argument: Arguments): readonly Finding[] {
    const constructor = listed((type.node as Parts).members).find(
      ({ kind, body }) => kind === SyntaxKind.Constructor && body,
    );
    const fields = this.#enter(type, argument);
    if (constructor) return [...fields, ...this.#enter({ ...type, node: constructor }, argument)];
    if (this.#open.includes(type.node)) return fields;
    this.#open.push(type.node);
    const inherited = baseOf(this.#flow, type.node).flatMap((base) =>
      isErrorClass(base) ? [] : this.invoke(base, argument),
    );
    this.#open.pop();
    return [...fields, ...inherited];
  }

  #library(target: Library, call: Call | undefined): readonly Finding[] {
    const effects = effectsOfCall(this.#flow, target, call);
    const found = effects.filter((one) => one !== 'log').map((what): Finding => ({ what, chain: [] }));
    if (!call) return found;
    if (this.#secrets.length > 0 && effects.includes('log')) found.push(...this.#logged(call));
    const name = target.names.at(-1) ?? '';
    if (target.module === 'language' || target.module === 'platform') {
      const isPromise = name === 'Promise';
      if (CALLS_BACK.has(name))
        found.push(
          ...this.#handOver(call, isPromise ? given([target]) : elementsFor(this.#flow, call, name)),
        );
      else if (call.node.kind === SyntaxKind.NewExpression && name.endsWith('Stream'))
        found.push(...this.#handOver(call, given(UNKNOWN)));
      return found;
    }
    if (name === 'addTool' && target.module.startsWith('toolwright')) return found;
    // The callback of a transaction is given a client of the same library.
    const client: Library = { kind: 'library', module: target.module, names: [...target.names, 'default'] };
    return [...found, ...this.#handOver(call, given(/transaction|connect/i.test(name) ? [client] : UNKNOWN))];
  }

  /** Code that cannot be followed is taken to call the functions that it is given, and to read the objects. */
  #handOver(call: Call, argument: Arguments): readonly Finding[] {
    const { followed, given: values, unfollowed } = callbacksOf(this.#flow, this.#timing, call);
    const found = followed.flatMap((one) => this.invoke(one, argument));
    found.push(
      ...this.#runReaders(
        this.#accessors.readersOf(this.#flow, () => values),
        call.frame,
      ),
    );
    for (const { expression, value } of unfollowed) {
      found.push({ what: 'unknown', chain: [expression] });
      if (functionMayWrite(this.#timing, expression, value))
        found.push({ ...MAY_WRITE, chain: [expression] });
    }
    return found;
  }

  #logged(call: Call): Finding[] {
    const inputs = inputsIn(this.#flow, call);
    return this.#secrets
      .filter((name) => inputs.includes(name) || inputs.includes('*'))
      .map((name) => ({ what: `logs ${name}`, chain: [] }));
  }
}
