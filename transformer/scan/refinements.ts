// `z.infer` and its kin give the shape of a schema, and none of its checks or descriptions. Someone who moves from zod
// would not notice.

import {
  type CallExpression,
  isCallExpression,
  isFunctionDeclaration,
  isIdentifier,
  isObjectLiteralExpression,
  isPropertyAccessExpression,
  isPropertyAssignment,
  isPropertyDeclaration,
  isShorthandPropertyAssignment,
  isVariableDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { memoize } from '../memoize.js';
import { type Ask, each, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { listed, nameOf, unwrap, userOf } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Location } from '../source.js';
import type { Find } from '../types/find.js';
import { CONSTRAINTS } from '../types/tags.js';
import { initializerOf } from './constants.js';
import type { Scan } from './context.js';
import { DESCRIPTIONS, libraryAt, libraryOf } from './schema-libraries.js';
import { fieldsBehind, isSchema, schemaSources, valuesNamedBy } from './schema-values.js';

/** A parameter, a field of a class tool, or the type in `schema<T>()`. */
export interface Typed {
  readonly written: Node | undefined;
  readonly find: Find<Type>;
  readonly location: Location;
  /** The call of a wrapper, as in `validated(schema, fn)`, that gave the function this parameter. */
  readonly wrapping?: CallExpression | undefined;
}

/** What is lost, by the call or the declaration that says it. */
type Losses = Map<Node, readonly string[]>;

const libraryCheckOf = memoize((_symbols: Symbols) => new Memo<0, boolean>());

const PARSES = /^(?:(?:safeP|[pP])arse(?:Async)?|[aA]ssert|allows|Decode|Check|is)$/;

/** Gives one warning for all that these types leave out of their schemas. `tool` may apply those schemas itself. */
export function* warnOfRefinements(scan: Scan, inputs: readonly Typed[], tool?: Node): Ask<void> {
  const { symbols } = scan;
  if (!(yield* libraryCheckOf(symbols).get(0, () => symbols.hasFile(libraryAt)))) return;
  const found = yield* each(inputs, (input) => lossesOf(scan, input));
  if (found.every(({ size }) => size === 0)) return;
  const applied = tool ? yield* appliedIn(scan, tool) : new Map<Node, unknown>();
  // Parsing enforces the checks, but tells a model nothing.
  const left = found.map((losses) =>
    [...losses]
      .map(([node, lost]) => ({
        node,
        lost: applied === 'all' || applied.has(node) ? lost.filter((one) => DESCRIPTIONS.has(one)) : lost,
      }))
      .filter(({ lost }) => lost.length > 0)
      .sort((a, b) => a.node.end - b.node.end),
  );
  const first = inputs.find((_, index) => left[index]!.length > 0);
  if (!first) return;
  const details = {
    lost: [...new Set(left.flat().flatMap(({ lost }) => lost))].join(', '),
    schemas: [...new Set(left.flat().map(({ node }) => constantOf(node)))].join(', '),
  };
  scan.report(diagnostic('lost_refinement', first.location, details));
}

function* lossesOf(scan: Scan, { written, find, wrapping }: Typed): Ask<Losses> {
  const { symbols, types } = scan;
  const type = yield* find(types.real);
  const fields = type ? yield* fieldsBehind(scan, type) : [];
  const { values, tables, hasLookup } = yield* valuesNamedBy(scan, written);
  const search = new Search(scan, hasLookup ? [] : omittedBeside(fields));
  yield* each([...fields, ...values, ...(fields.length > 0 ? [] : tables)], (one) => search.declaration(one));
  yield* each([...new Set(fields.map(({ parent }) => parent))], (object) => search.callsAround(object));
  const given = listed(wrapping?.arguments);
  const areSchemas = yield* each(given, (argument) => isSchema(symbols, argument));
  if (areSchemas.includes(true)) yield* search.expression(given[areSchemas.indexOf(true)]!);
  return search.losses;
}

/** The fields that a helper such as `Omit` has taken out of the objects that hold these. */
function omittedBeside(fields: readonly Node[]): Node[] {
  const kept = new Set(fields);
  return [...new Set(fields.map(({ parent }) => parent))]
    .flatMap((object) => (isObjectLiteralExpression(object) ? listed(object.properties) : []))
    .filter((one) => !kept.has(one) && (isPropertyAssignment(one) || isShorthandPropertyAssignment(one)));
}

/** What the schemas say that a tool parses something with. A wrapper that parses with its parameter applies them all. */
function* appliedIn(scan: Scan, tool: Node): Ask<Losses | 'all'> {
  const search = new Search(scan);
  let isWrapper = false;
  yield* each(
    nodesIn<CallExpression>(tool, SyntaxKind.CallExpression),
    function* ({ expression: callee, arguments: [first] }) {
      const verb = isPropertyAccessExpression(callee) ? callee.name : callee;
      if (!isIdentifier(verb)) return;
      if (PARSES.test(verb.text)) {
        if (isPropertyAccessExpression(callee)) {
          const owner = (yield* scan.symbols.valueNamed(callee.expression))?.valueDeclaration;
          if (owner?.kind === SyntaxKind.Parameter && (yield* isSchema(scan.symbols, callee.expression)))
            isWrapper = true;
          yield* search.expression(callee.expression);
        }
        return first && (yield* search.expression(first));
      }
      // A schema of ArkType is called itself.
      const [declaration] = verb === callee ? schemaSources(scan, yield* scan.symbols.valueNamed(verb)) : [];
      const initializer = initializerOf(declaration);
      if (initializer && isCallExpression(unwrap(initializer))) yield* search.declaration(declaration!);
    },
  );
  return isWrapper ? 'all' : search.losses;
}

/** Collects what the expressions of schemas say, and follows the constants and functions that they name. */
class Search {
  readonly losses: Losses = new Map();
  readonly #scan: Scan;
  readonly #seen = new Set<Node>();
  readonly #omitted: ReadonlySet<Node>;

  constructor(scan: Scan, omitted: readonly Node[] = []) {
    this.#scan = scan;
    this.#omitted = new Set(omitted);
  }

  *declaration(node: Node): Ask<void> {
    if (this.#seen.has(node)) return;
    this.#seen.add(node);
    if (node.getSourceFile().isDeclarationFile)
      return void this.losses.set(variableAround(node) ?? node, [
        'any checks (a declaration file does not show them)',
      ]);
    const value = isShorthandPropertyAssignment(node) ? node.name : valueOf(node);
    if (!value) return;
    yield* this.expression(value);
    // A tag on a field is read, but not one on a constant.
    if (!isVariableDeclaration(node) || !(yield* this.#callsLibrary(value))) return;
    const tags = this.#scan.types.docs.of(node)?.tags.filter(({ name }) => CONSTRAINTS.has(name)) ?? [];
    if (tags.length > 0)
      this.losses.set(
        node,
        tags.map(({ name }) => `@${name}`),
      );
  }

  *expression(root: Node): Ask<void> {
    const isOmitted = (node: Node): boolean =>
      node !== root && (this.#omitted.has(node) || isOmitted(node.parent));
    const names = nodesIn(root, SyntaxKind.Identifier).filter((one) => !isOmitted(one));
    yield* each(names, (name) => this.#name(name));
  }

  /** The calls that an object of fields is given to, as `z.object` and `.refine` in `z.object({ … }).refine(…)`. */
  *callsAround(object: Node): Ask<void> {
    for (let user = userOf(object); ; user = userOf(user)) {
      if (isCallExpression(user)) yield* this.#call(user);
      else if (!isPropertyAccessExpression(user)) return;
    }
  }

  *#name(name: Node): Ask<void> {
    const scan = this.#scan;
    const { symbols } = scan;
    const { parent } = name;
    if (isPropertyAssignment(parent) && parent.name === name) return;
    const whole = isPropertyAccessExpression(parent) && parent.name === name ? parent : name;
    const user = whole.parent;
    if (isCallExpression(user) && user.expression === whole) yield* this.#call(user);
    const sourceOf = function* (node: Node): Ask<Node | undefined> {
      const [declaration] = schemaSources(scan, yield* symbols.valueNamed(node));
      if (declaration?.getSourceFile().isDeclarationFile)
        return (yield* isSchema(symbols, node)) ? declaration : undefined;
      const isWritten = declaration && (valueOf(declaration) ?? isShorthandPropertyAssignment(declaration));
      return isWritten ? declaration : undefined;
    };
    // `schemas.open` leads to that member, and not to the whole table.
    if (isPropertyAccessExpression(user) && user.expression === whole && (yield* sourceOf(user))) return;
    const declaration = yield* sourceOf(whole);
    if (declaration) yield* this.declaration(declaration);
  }

  *#call(call: CallExpression): Ask<void> {
    const { symbols, types } = this.#scan;
    const { expression: callee } = call;
    const name = isPropertyAccessExpression(callee) ? callee.name : callee;
    const library = isIdentifier(name) && libraryOf(yield* symbols.valueNamed(callee));
    if (!library) return;
    const lost = library.lostIn(call, name.text);
    const field = fieldOf(call);
    const isDescribed = field && types.docs.of(field)?.description;
    const kept = lost.filter((one) => !(isDescribed && DESCRIPTIONS.has(one)));
    if (kept.length > 0) this.losses.set(call, kept);
  }

  *#callsLibrary(value: Node): Ask<boolean> {
    const { symbols } = this.#scan;
    const calls = nodesIn<CallExpression>(value, SyntaxKind.CallExpression);
    return (yield* each(calls, (call) => symbols.valueNamed(call.expression))).some(libraryOf);
  }
}

function valueOf(declaration: Node): Node | undefined {
  if (isFunctionDeclaration(declaration)) return declaration.body;
  return isPropertyAssignment(declaration) || isPropertyDeclaration(declaration)
    ? declaration.initializer
    : initializerOf(declaration);
}

function variableAround(node: Node | undefined): Node | undefined {
  return !node || isVariableDeclaration(node) ? node : variableAround(node.parent);
}

function fieldOf(node: Node | undefined): Node | undefined {
  return !node || isPropertyAssignment(node) ? node : fieldOf(node.parent);
}

/** The name by which a user finds the schema that this node is part of. */
function constantOf(node: Node | undefined): string {
  if (!node) return 'a schema that is written in place';
  const isNamed = isVariableDeclaration(node) || isFunctionDeclaration(node) || isPropertyDeclaration(node);
  return isNamed && nameOf(node) ? `\`${nameOf(node)}\`` : constantOf(node.parent);
}
