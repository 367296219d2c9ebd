// What a declared name may hold.

import { isClassLikeDeclaration, type Node, NodeFlags, SyntaxKind } from 'typescript/ast';
import { listed, nameOf } from '../project/syntax.js';
import type { Evaluator } from './evaluator.js';
import { isExported, memberOf } from './members.js';
import { library } from './names.js';
import { assignmentsTo, callersOf, classAround, outlineOf, scopeOf } from './outline.js';
import { isPlaceholder } from './replaced.js';
import {
  type Frame,
  frameAround,
  isFunction,
  isOpaque,
  named,
  type Parts,
  PICKED,
  UNKNOWN,
  type Values,
} from './values.js';

export function valuesOfDeclaration(flow: Evaluator, node: Parts, from: Frame | undefined): Values {
  const frame = frameAround(node.parent ?? node, from);
  switch (node.kind) {
    case SyntaxKind.VariableDeclaration:
      return narrowed(flow, variable(flow, node, frame), node.type);
    case SyntaxKind.Parameter:
      return narrowed(flow, parameter(flow, node, frame), node.type);
    case SyntaxKind.BindingElement:
      return orDefault(flow, element(flow, node, frame), node, frame);
    case SyntaxKind.PropertyDeclaration:
      return narrowed(flow, field(flow, node), node.type);
    case SyntaxKind.PropertySignature:
      return narrowed(flow, UNKNOWN, node.type);
    case SyntaxKind.PropertyAssignment:
      // Another file may assign a property such as `onSave: () => {}`.
      return isPlaceholder(node.initializer!) && isExported(node.parent)
        ? UNKNOWN
        : flow.of(node.initializer!, frame);
    case SyntaxKind.EnumMember:
      return node.initializer ? flow.of(node.initializer, frame) : UNKNOWN;
    case SyntaxKind.ShorthandPropertyAssignment:
      return flow.of(node.name!, frame);
    case SyntaxKind.ExportAssignment:
      return flow.of(node.expression!, frame);
    case SyntaxKind.GetAccessor:
      return outlineOf(node).results.flatMap((result) => flow.of(result, frame));
    default:
      return isClassLikeDeclaration(node) || (isFunction(node) && node.body)
        ? [{ kind: 'written', node, frame }]
        : named(UNKNOWN, nameOf(node));
  }
}

function variable(flow: Evaluator, node: Parts, frame: Frame | undefined): Values {
  const loop: Parts = node.parent.parent;
  if (loop.kind === SyntaxKind.ForOfStatement)
    return memberOf(flow, flow.of(loop.expression!, frame), undefined);
  const sources: Node[] = node.initializer ? [node.initializer] : [];
  if (!(node.parent.flags & NodeFlags.Const)) {
    for (const { left, right } of assignmentsTo(nameOf(node) ?? '', scopeOf(node))) {
      const target = flow.names.of(left);
      if (target?.kind === 'declared' && target.nodes.includes(node)) sources.push(right);
    }
  }
  return sources.length === 0 ? UNKNOWN : sources.flatMap((source) => flow.of(source, frame));
}

function parameter(flow: Evaluator, node: Parts, frame: Frame | undefined): Values {
  const index = listed((node.parent as Parts).parameters)
    .filter((one) => nameOf(one) !== 'this')
    .indexOf(node);
  if (frame?.node !== node.parent) {
    if (isExecutor(node.parent)) return [library('language', 'resolve')];
    // The value outlives its call, as when a factory's tool closes over it, so any caller may have given it.
    const callers = node.dotDotDotToken ? undefined : callersOf(node.parent);
    const given = (call: Node): Values => flow.argumentsAt({ node: call, frame: undefined })(index);
    return orDefault(flow, callers ? callers.flatMap(given) : UNKNOWN, node, frame);
  }
  frame.lookups += 1;
  if (node.dotDotDotToken) return [{ kind: 'written', node, frame }];
  return orDefault(flow, frame.argument(index), node, frame);
}

/** The function in `new Promise(…)`, whose parameters only settle that promise. */
function isExecutor({ parent }: Node): boolean {
  return parent.kind === SyntaxKind.NewExpression && (parent as Parts).expression!.text === 'Promise';
}

/** A default applies where there is no value, and may where the value is not known. */
function orDefault(
  flow: Evaluator,
  values: Values,
  { initializer }: Parts,
  frame: Frame | undefined,
): Values {
  const mayBeMissing = values.length === 0 || values.some(isOpaque);
  return initializer && mayBeMissing ? [...values, ...flow.of(initializer, frame)] : values;
}

function element(flow: Evaluator, node: Parts, frame: Frame | undefined): Values {
  const pattern = node.parent;
  const wholes = flow.step(() => valuesOfDeclaration(flow, pattern.parent, frame));
  if (pattern.kind === SyntaxKind.ArrayBindingPattern) {
    if (node.dotDotDotToken) return wholes;
    const place = String(listed((pattern as Parts).elements).indexOf(node));
    return wholes.flatMap((one) => (one.kind === 'written' ? memberOf(flow, [one], place) : PICKED));
  }
  const name = (node.propertyName ?? node.name)!.text;
  return node.dotDotDotToken ? wholes : named(memberOf(flow, wholes, name), name);
}

function field(flow: Evaluator, node: Parts): Values {
  const assigned = assignmentsTo(`this.${node.name!.text}`, classAround(node)!).map(({ right }) => right);
  const sources = node.initializer ? [node.initializer, ...assigned] : assigned;
  // Code outside the class assigns a field such as `onSave = () => {}`.
  return sources.every(isPlaceholder) ? UNKNOWN : sources.flatMap((source) => flow.of(source, undefined));
}

/** Where a value is not known, its annotation may name a library's type, as in `pool: Pool`, or list its literals. */
function narrowed(flow: Evaluator, values: Values, type: Node | undefined): Values {
  const typed = type && values.some(isOpaque) ? valuesOfType(flow, type) : [];
  if (typed.length === 0) return values;
  return [...values.filter(({ kind }) => kind !== 'unknown'), ...typed];
}

function valuesOfType(flow: Evaluator, type: Node): Values {
  return flow.step(() => readType(flow, type));
}

function readType(flow: Evaluator, type: Node): Values {
  const { types, typeName, literal } = type as { types?: Node[]; typeName?: Node; literal?: Node };
  if (literal?.kind === SyntaxKind.StringLiteral)
    return [{ kind: 'written', node: literal, frame: undefined }];
  if (types) return listed(types).flatMap((member) => valuesOfType(flow, member));
  let root = typeName as (Node & { left?: Node }) | undefined;
  while (root?.left) root = root.left;
  const meaning = root && flow.names.ofTypeName(root);
  if (meaning?.kind === 'library')
    return /^(?:language|platform)$/.test(meaning.module)
      ? []
      : [{ ...meaning, names: [...meaning.names, 'default'] }];
  const alias = meaning?.nodes.find(({ kind }) => kind === SyntaxKind.TypeAliasDeclaration);
  return alias && root === typeName ? valuesOfType(flow, alias.type!) : [];
}
