// Works out what an expression may be, through variables, parameters, members and the results of calls.

import {
  isBinaryExpression,
  isClassLikeDeclaration,
  isConditionalExpression,
  isElementAccessExpression,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Overrides } from '../project/subclasses.js';
import { listed, literalValue, unwrap } from '../project/syntax.js';
import { valuesOfDeclaration } from './declared.js';
import { baseOf, memberOf } from './members.js';
import { library, type Meaning, moduleOf, type Names } from './names.js';
import { classAround, isAssignment, isCall, isForward, outlineOf } from './outline.js';
import { replacementsOf } from './replaced.js';
import { handsOn, isKnownModule } from './table.js';
import {
  type Arguments,
  argumentsOf,
  type Call,
  calleeOf,
  DECORATED,
  type Frame,
  frameFor,
  isCode,
  isFunction,
  isOpaque,
  type Library,
  named,
  type Parts,
  UNKNOWN,
  type Value,
  type Values,
} from './values.js';

/** The steps that one question may take. It ends circles, and past it the answer is "unknown". */
const STEPS = 250;

const EITHER: ReadonlySet<SyntaxKind> = new Set([SyntaxKind.QuestionQuestionToken, SyntaxKind.BarBarToken]);

/** These give back their first argument, or a function that calls it. */
const PASSES_ON =
  /^(?:util promisify|util callbackify|language (?:freeze|resolve|definePropert(?:y|ies))|toolwright\S* toolify)$/;

/** One for each tool, as it counts the steps of the question at hand. */
export class Flow {
  readonly names: Names;
  readonly overrides: Overrides;
  /** The class whose fields are the input, if the tool is a class. */
  readonly toolClass: Node | undefined;
  #depth = 0;
  #steps = 0;

  constructor(names: Names, overrides: Overrides, toolClass: Node | undefined) {
    this.overrides = overrides;
    this.names = names;
    this.toolClass = toolClass;
  }

  of(expression: Node, frame: Frame | undefined): Values {
    return this.step(() => this.#evaluate(unwrap(expression), frame));
  }

  step(work: () => Values): Values {
    if (this.#depth === 0) this.#steps = 0;
    if ((this.#steps += 1) > STEPS) return UNKNOWN;
    this.#depth += 1;
    const values = work();
    this.#depth -= 1;
    return values;
  }

  meant(meaning: Meaning, frame: Frame | undefined): Values {
    if (meaning?.kind !== 'declared') return meaning ? [meaning] : UNKNOWN;
    // The others are overloads, or a type of the same name.
    const { nodes } = meaning;
    const withBody = nodes.filter(({ body }) => body);
    const real = withBody.length > 0 ? withBody : nodes.filter(({ kind }) => !TYPES.has(kind));
    return real.length === 0 ? UNKNOWN : real.flatMap((node) => valuesOfDeclaration(this, node, frame));
  }

  /** The arguments of a call, each worked out when it is first asked for. */
  argumentsAt(call: Call): Arguments {
    const known: Values[] = [];
    return (index) => this.#remembered(known, call, index);
  }

  #remembered(known: Values[], call: Call, index: number): Values {
    if (known[index]) return known[index];
    const values = this.#argument(call, index);
    // An answer that ran out of steps may be better when it is asked for again.
    if (this.#steps <= STEPS) known[index] = values;
    return values;
  }

  #argument({ node, frame }: Call, index: number): Values {
    const written = listed(argumentsOf(node));
    const at = written.findIndex(({ kind }) => kind === SyntaxKind.SpreadElement);
    if (at >= 0 && at <= index) return spread(this.of(written[at]!.expression!, frame), index - at);
    return index < written.length ? this.of(written[index]!, frame) : [];
  }

  #evaluate(node: Parts, frame: Frame | undefined): Values {
    const all = (parts: Node[]): Values => parts.flatMap((part) => this.of(part, frame));
    if (node.kind === SyntaxKind.Identifier)
      return node.text === 'undefined' ? [] : this.meant(this.names.of(node), frame);
    if (node.kind === SyntaxKind.NullKeyword) return [];
    if (node.kind === SyntaxKind.PropertyAccessExpression)
      return named(this.#access(node, frame), node.name!.text);
    if (node.kind === SyntaxKind.AwaitExpression) return this.of(node.expression!, frame);
    if (node.kind === SyntaxKind.ThisKeyword) return thisAt(node, frame);
    if (node.kind === SyntaxKind.SuperKeyword) return this.#super(node);
    if (isCall(node)) return this.#result({ node, frame });
    if (isConditionalExpression(node)) return all([node.whenTrue, node.whenFalse]);
    if (isElementAccessExpression(node)) {
      const keys = this.of(node.argumentExpression, frame);
      const key = keys.length === 1 && keys[0]!.kind === 'written' ? literalValue(keys[0]!.node) : undefined;
      return memberOf(this, this.of(node.expression, frame), key?.toString());
    }
    if (isBinaryExpression(node)) {
      const operator = node.operatorToken.kind;
      if (EITHER.has(operator)) return all([node.left, node.right]);
      if (operator === SyntaxKind.AmpersandAmpersandToken || isAssignment(node)) return all([node.right]);
    }
    return [{ kind: 'written', node, frame }];
  }

  /** Looks at the object's value first, as it may be of a subclass. If that is unknown, uses the checker's declaration. */
  #access(node: Parts, frame: Frame | undefined): Values {
    const meaning = this.names.of(node);
    const isKnownCode = meaning?.kind === 'library' && meaning.isCode && isKnownModule(meaning.module);
    const isForwarded = isKnownCode && meaning.module === 'language' && isForward(node);
    if (isKnownCode && !isForwarded) return [meaning];
    const objects = this.of(node.expression!, frame);
    if (isForwarded) return objects;
    let members = memberOf(this, objects, node.name!.text);
    if (node.expression!.kind === SyntaxKind.SuperKeyword)
      members = members.map((one) => (one.kind === 'written' ? { ...one, self: frame?.self } : one));
    const isSure = (one: Value): boolean =>
      one.kind === 'library' ? isKnownModule(one.module) && !handsOn(one.module) : !isOpaque(one);
    const isHandedOn = (one: Value): boolean => one.kind === 'library' && handsOn(one.module);
    if (!meaning && members.some(isHandedOn) && this.names.isAny(node.expression!)) return UNKNOWN;
    if (!meaning) return members;
    const others =
      meaning.kind === 'declared' ? meaning.nodes.flatMap((one) => replacementsOf(this.overrides, one)) : [];
    if (members.every(isSure)) {
      // In a method of an injected object, `this` may be of a subclass too.
      const isExact = !objects.some((one) => one.kind === 'instance' && one.isAssumed);
      return isExact ? members : [...members, ...others.filter((one) => 'isOverride' in one)];
    }
    // A property of a library's type, such as `method` in a `RequestInit`, holds whatever its owner put there.
    if (meaning.kind === 'library' && !meaning.isCode && GLOBAL.test(meaning.module)) return members;
    const declared = this.meant(meaning, frame);
    const isReplaced = (one: Value): boolean =>
      !isSure(one) && (one.kind !== 'input' || !declared.every(isOpaque));
    return [...members.filter((one) => !isReplaced(one)), ...declared, ...others];
  }

  #super(node: Node): Values {
    const owner = classAround(node);
    const bases = owner ? baseOf(this, owner) : UNKNOWN;
    if (isCall(node.parent)) return bases;
    return bases.map((base) => (base.kind === 'written' ? { kind: 'instance', node: base.node } : base));
  }

  #result(call: Call): Values {
    const callee: Parts = unwrap(calleeOf(call.node));
    if (callee.kind === SyntaxKind.ImportKeyword || callee.text === 'require') {
      const specifier = argumentsOf(call.node)[0]?.text;
      return specifier && isKnownModule(moduleOf(specifier)) ? [library(moduleOf(specifier))] : UNKNOWN;
    }
    const targets = this.of(callee, call.frame);
    if (callee.kind === SyntaxKind.PropertyAccessExpression && callee.name!.text === 'bind') return targets;
    return targets.flatMap((target) => this.#resultOf(target, call));
  }

  #resultOf(target: Value, call: Call): Values {
    if (target.kind === 'library') return this.#libraryResult(target, call);
    if (target.kind !== 'written') return [{ kind: 'unknown', made: call }];
    if (isClassLikeDeclaration(target.node)) return [{ kind: 'instance', node: target.node }];
    if (!isFunction(target.node)) return UNKNOWN;
    const inner = frameFor(target, this.argumentsAt(call));
    return outlineOf(target.node).results.flatMap((result) => this.of(result, inner));
  }

  #libraryResult(target: Library, call: Call): Values {
    if (PASSES_ON.test(`${target.module} ${target.names.at(-1)}`)) return this.argumentsAt(call)(0);
    const isReflection =
      target.module === 'language' &&
      /^get(?:OwnPropertyDescriptors?|PrototypeOf)$/.test(target.names.at(-1)!);
    if (isReflection && this.argumentsAt(call)(0).includes(DECORATED)) return [DECORATED];
    const made: Library = {
      kind: 'library',
      module: target.module,
      names: [...target.names, 'default'],
      made: call,
    };
    if (GLOBAL.test(target.module)) return [made];
    // A library that is given a function may give back a wrapper of it, as `memoize` and `db.transaction` do.
    const first = this.argumentsAt(call)(0);
    return [made, ...first.filter(isCode)];
  }
}

const GLOBAL = /^(?:language|platform)$/;

const TYPES: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.InterfaceDeclaration,
  SyntaxKind.TypeAliasDeclaration,
]);

/** One of the arguments that a spread gives. Only a rest parameter that is passed on is followed. */
function spread(lists: Values, index: number): Values {
  const [list] = lists;
  if (lists.length !== 1 || list!.kind !== 'written' || list!.node.kind !== SyntaxKind.Parameter)
    return UNKNOWN;
  const { node, frame } = list!;
  return frame!.argument((node.parent as Parts).parameters!.indexOf(node) + index);
}

function thisAt(node: Node, frame: Frame | undefined): Values {
  let member = node.parent;
  while (
    member.parent &&
    !isClassLikeDeclaration(member.parent) &&
    (!isFunction(member) || member.kind === SyntaxKind.ArrowFunction)
  )
    member = member.parent;
  const owner = member.parent as Node | undefined;
  if (owner?.kind === SyntaxKind.ObjectLiteralExpression)
    return [{ kind: 'written', node: owner, frame: frame?.outer }];
  return owner && isClassLikeDeclaration(owner)
    ? [{ kind: 'instance', node: frame?.self ?? owner, isAssumed: !frame?.self }]
    : UNKNOWN;
}
