// The getters, setters and traps of a `Proxy` that run where an object is used.

import { isBinaryExpression, isElementAccessExpression, type Node, SyntaxKind } from 'typescript/ast';
import type { Program } from 'typescript/sync';
import { remembered } from '../memoize.js';
import { isDeclarationFile } from '../project/candidates.js';
import { isInstalled } from '../project/locate.js';
import type { Overlay } from '../project/overlay.js';
import { listed, literalValue, unwrap } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { memberOf } from './members.js';
import type { Outline } from './outline.js';
import { argumentsOf, calleeOf, type Parts, type Value, type Values } from './values.js';

const ACCESSOR = /\b[gs]et\s+(#?[\w$]+)\s*\(|\bnew Proxy\b/g;

/** These use every property of their arguments. */
const USES_ALL = /^(?:Object\.(?:assign|entries|values)|Reflect\.[gs]et|JSON\.stringify|structuredClone)$/;

const { GetAccessor, SetAccessor } = SyntaxKind;

export interface Access {
  readonly use: Node;
  readonly code: Value;
}

/** `object` is an expression, or a pattern that takes an object apart. */
interface Use {
  readonly use: Parts;
  readonly object: Parts;
  /** Absent where it may be any. */
  readonly key?: string | undefined;
  readonly kinds: readonly SyntaxKind[];
}

/** What a text search finds in the project's source. Without a find, the checker is asked nothing. */
interface Declared {
  readonly accessors: ReadonlySet<string | undefined>;
  readonly hasProxy: boolean;
}

export class Accessors {
  readonly #program: Program;
  readonly #overlay: Overlay;
  readonly #known = new Map<Outline, readonly Access[]>();
  #declared: Declared | undefined;

  constructor(program: Program, overlay: Overlay) {
    this.#program = program;
    this.#overlay = overlay;
  }

  /** A helper is entered once for each of its callers, and the answer is the same each time. */
  runBy(flow: Flow, outline: Outline): readonly Access[] {
    return remembered(this.#known, outline, () => this.#find(flow, outline));
  }

  #find(flow: Flow, { uses, calls }: Outline): Access[] {
    if (uses.length + calls.length === 0) return [];
    const { accessors, hasProxy } = (this.#declared ??= this.#search());
    if (accessors.size === 0 && !hasProxy) return [];
    const all = [...uses.map(useAt), ...calls.flatMap(usesInCall)];
    const likely = all.filter(({ key }) => (key === undefined ? accessors.size > 0 : accessors.has(key)));
    const found = likely.flatMap((one) => accessorsRunBy(flow, one, accessors));
    if (!hasProxy) return found;
    // A proxy hands out further proxies, and a callee may do anything with it, so any use counts for all its traps.
    const objects = [
      ...all.map(({ object }) => object),
      ...calls.flatMap((call) => listed(argumentsOf(call))),
    ];
    return [...found, ...objects.flatMap((use) => trapsOf(flow, use).map((code) => ({ use, code })))];
  }

  #search(): Declared {
    const paths = this.#program
      .getSourceFileNames()
      .filter((path) => !isInstalled(path) && !isDeclarationFile(path));
    const accessors = new Set(
      paths.flatMap((path) => Array.from(this.#overlay.text(path).matchAll(ACCESSOR), ([, name]) => name)),
    );
    return { accessors, hasProxy: accessors.delete(undefined) };
  }
}

function useAt(use: Parts): Use {
  if (use.kind === SyntaxKind.BindingElement) {
    const key = use.dotDotDotToken ? undefined : (use.propertyName ?? use.name)!.text;
    return { use, object: use.parent, key, kinds: [GetAccessor] };
  }
  const key = isElementAccessExpression(use)
    ? literalValue(use.argumentExpression)?.toString()
    : use.name?.text;
  return { use, object: use.expression!, key, kinds: kindsRunBy(use) };
}

function usesInCall(call: Node): Use[] {
  const { text, expression, name } = calleeOf(call);
  const callee = text ?? `${expression?.text}.${name?.text}`;
  if (!USES_ALL.test(callee)) return [];
  return listed(argumentsOf(call)).map((object, at) => ({
    use: call,
    object,
    kinds: [at === 0 && /assign|set/.test(callee) ? SetAccessor : GetAccessor],
  }));
}

/** It looks at no argument of the function, so what it finds holds for every caller. */
function valuesOf(flow: Flow, object: Parts): Values {
  const source =
    object.kind === SyntaxKind.ObjectBindingPattern ? (object.parent as Parts).initializer : object;
  return source ? flow.of(source, undefined) : [];
}

/** Both the type and the value are asked, as an interface hides an accessor and a parameter hides its object. */
function accessorsRunBy(
  flow: Flow,
  { use, object, key, kinds }: Use,
  declared: Declared['accessors'],
): Access[] {
  const isWanted = (name: string | undefined): boolean =>
    key === undefined ? declared.has(name) : name === key;
  const owners = valuesOf(flow, object).flatMap((one): Parts[] => ('node' in one ? [one.node] : []));
  const members = new Set([
    ...flow.names.propertiesAt(object, isWanted),
    ...owners.flatMap((one) => listed(one.properties ?? one.members)),
  ]);
  // A copy takes an object's own properties, and a class keeps its accessors on the prototype.
  const isCopy = use.kind === SyntaxKind.SpreadAssignment || use.dotDotDotToken;
  return [...members]
    .filter(({ kind, name }) => kinds.includes(kind) && isWanted(name!.text))
    .filter(({ parent }) => !isCopy || parent.kind === SyntaxKind.ObjectLiteralExpression)
    .map((node) => ({ use, code: { kind: 'written', node, frame: undefined } }));
}

function trapsOf(flow: Flow, object: Parts): Values {
  return valuesOf(flow, unwrap(object)).flatMap((one) =>
    one.kind === 'library' && one.made && one.names.join() === 'Proxy,default'
      ? memberOf(flow, flow.argumentsAt(one.made)(1), undefined)
      : [],
  );
}

function kindsRunBy(use: Node): SyntaxKind[] {
  const { parent } = use;
  const operator =
    isBinaryExpression(parent) && parent.left === use
      ? parent.operatorToken.kind
      : (parent as { operator?: SyntaxKind }).operator;
  if (operator === SyntaxKind.EqualsToken) return [SetAccessor];
  const isUpdate =
    operator === SyntaxKind.PlusPlusToken ||
    operator === SyntaxKind.MinusMinusToken ||
    (operator !== undefined &&
      operator >= SyntaxKind.FirstAssignment &&
      operator <= SyntaxKind.LastAssignment);
  return isUpdate ? [GetAccessor, SetAccessor] : [GetAccessor];
}
