// A class as a tool: its fields are the input, and `run` is the body.

import { type ClassLikeDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import { SymbolFlags, type Type } from 'typescript/sync';
import type { Argument, ToolDeclaration } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each } from '../project/requests.js';
import { annotationOf, hasModifier, nameOf } from '../project/syntax.js';
import { propertyOf } from '../types/find.js';
import { hint, NO_SCOPE } from '../types/hint.js';
import { isBehaviour, isSymbolKey } from '../types/properties.js';
import { anchorOf, idOf, type Scan, withNewBudget } from './context.js';
import { callableOf } from './functions.js';
import { readFields, withDefault } from './inputs.js';
import { className, instanceOf, instanceType } from './lineage.js';
import type { Markers } from './markers.js';
import { readParameters } from './parameters.js';
import { warnOfRefinements } from './refinements.js';
import { declareTool, inputsOf, outputOf, snakeCase } from './tools.js';
import { isInstanceMethod } from './toolsets.js';

export function* classTool(outer: Scan, node: ClassLikeDeclaration, markers: Markers): Ask<ToolDeclaration> {
  const scan = withNewBudget(outer);
  const { symbols, types } = scan;
  const at = node.name ?? node;
  const instance = yield* instanceType(scan, node);
  yield* checkConstructor(scan, node, instance);
  const properties = yield* instance.getProperties.gen();
  const run = properties.find(({ name }) => name === 'run');
  const callable = run && (yield* callableOf(scan, propertyOf(instanceOf(node), 'run'), at, 'run'));
  if (!callable) warnOfUnusedBody(scan, node);
  const data = properties.filter(
    (one) =>
      !(one === run && callable) &&
      !(one.flags & SymbolFlags.Accessor) &&
      !isSymbolKey(one) &&
      !isBehaviour(symbols, one),
  );

  const doc = types.docs.of(node);
  const inputs = inputsOf(scan, markers, doc);
  // The type arguments of a base class may have an order and doc comments.
  const symbol = node.heritageClauses && (yield* instance.getSymbol.gen());
  const inside = {
    hints: symbol ? [hint({ kind: 'shape', node, scope: NO_SCOPE, symbol })] : [],
    twin: instanceOf(node),
  };
  // Without `run` every field is part of the result, so the private ones are read too.
  const read = yield* readFields(callable ? inputs : { ...inputs, unread: new Set() }, data, inside);
  const fields = yield* each(read, function* (field): Ask<Argument> {
    const [declaration = at] = symbols.declarationsOf(data.find(({ name }) => name === field.name));
    const { initializer, name } = declaration as { initializer?: Node; name?: Node };
    return {
      ...field,
      type: yield* withDefault(scan, field.type, initializer),
      optional: field.optional || initializer !== undefined,
      location: symbols.locate(name ?? declaration),
    };
  });
  const typed = fields
    .filter(({ name }) => !inputs.unread.has(name))
    .map(({ name, location }) => {
      const [declaration] = symbols.declarationsOf(data.find((one) => one.name === name));
      return {
        written: declaration && annotationOf(declaration),
        find: propertyOf(instanceOf(node), name),
        location,
      };
    });
  yield* warnOfRefinements(scan, typed, node);
  const own = callable
    ? yield* readParameters(
        inputsOf(scan, markers, types.docs.of(callable.declaration)),
        callable,
        symbols.locate(at),
      )
    : undefined;

  const name = className(node);
  const identity = {
    id: idOf(scan, node, name ?? 'default'),
    name: markers.name ?? { value: snakeCase(name ?? ''), location: symbols.locate(at) },
    anchor: anchorOf(node),
    aliases: node.kind === SyntaxKind.ClassExpression ? [{ anchor: anchorOf(node.parent) }] : [],
  };
  const signature = {
    ...own,
    arguments: [...fields, ...(own?.arguments ?? [])],
    parameters: own?.parameters ?? [],
    fields: fields.map((field) => field.name),
  };
  const output = yield* outputOf(scan, markers, callable);
  return yield* declareTool(scan, identity, markers, doc, signature, output, {
    owner: node,
    method: callable && 'run',
  });
}

/** What other frameworks call a tool's body. */
const BODY_NAMES: ReadonlySet<string | undefined> = new Set([
  'execute',
  'invoke',
  'call',
  '_call',
  '_run',
  'handle',
  'handler',
]);

function warnOfUnusedBody(scan: Scan, node: ClassLikeDeclaration): void {
  const body = node.members.filter(isInstanceMethod).find((method) => BODY_NAMES.has(nameOf(method)));
  if (body) scan.report(diagnostic('unused_body', scan.symbols.locate(body.name), { method: nameOf(body)! }));
}

function* checkConstructor(scan: Scan, node: ClassLikeDeclaration, instance: Type): Ask<void> {
  const { checker } = scan.symbols;
  const type = yield* checker.getTypeOfSymbol.gen((yield* instance.getSymbol.gen())!);
  const [signature] = yield* type.getConstructSignatures.gen();
  const { parameters = [] } = (signature?.declaration?.resolve() ?? {}) as {
    parameters?: readonly Record<string, unknown>[];
  };
  const needsArguments = parameters.some(
    (one) => !(one.questionToken ?? one.initializer ?? one.dotDotDotToken),
  );
  if (!needsArguments && !hasModifier(node, SyntaxKind.AbstractKeyword)) return;
  scan.report(
    diagnostic('unsupported_signature', scan.symbols.locate(node.name ?? node), {
      problem: 'A class tool is made with `new` and no arguments, which this class does not allow',
      advice: 'Declare its inputs as fields. For a class that needs a client or a database, use @toolset.',
    }),
  );
}
