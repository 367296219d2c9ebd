// The code that runs where an object is used: accessors, the traps of a `Proxy`, and what the language calls by itself.

import {
  isBinaryExpression,
  isClassLikeDeclaration,
  isElementAccessExpression,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import { remembered } from '../memoize.js';
import type { Overlay } from '../project/overlay.js';
import { listed, literalValue, unwrap } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Flow } from './flow.js';
import { type Installed, installedBy, isInstalledOn } from './installed.js';
import { lineageOf, memberOf } from './members.js';
import { assignmentsTo, isCall, isReader, memberNameOf, type Outline, outlineOf } from './outline.js';
import { assignmentMayWrite } from './unfollowed.js';
import {
  argumentsOf,
  dottedNameOf,
  isCode,
  type Parts,
  UNKNOWN,
  type Value,
  type Values,
  type Written,
} from './values.js';

const ACCESSOR = /(?:\b[gs]et\s+|\b(?=toJSON\b))(#?[\w$]+)\s*[(:]|\bnew Proxy\b/g;

/** These use every property of their arguments. */
const USES_ALL = /^(?:Object\.(?:assign|entries|values)|Reflect\.[gs]et)$/;

/** These read the properties of their first argument, and all that those hold. */
const READS_DEEP = /^(?:JSON\.stringify|structuredClone|Response\.json)$/;

/** The methods that the language calls where an expression stands in one of these `places`. */
const IMPLICIT: readonly {
  readonly name: RegExp;
  readonly declared: RegExp;
  readonly places: SyntaxKind[];
}[] = [
  {
    name: /^\[Symbol\.(?:asyncI|i)terator\]$/,
    declared: /\[Symbol\.(?:asyncI|i)terator\]/,
    places: [SyntaxKind.ForOfStatement, SyntaxKind.SpreadElement, SyntaxKind.YieldExpression],
  },
  { name: /^then$/, declared: /[\s{,]then\s*[(<:]/, places: [SyntaxKind.AwaitExpression] },
  { name: /^toString$/, declared: /[\s{,]toString\s*[(:]/, places: [SyntaxKind.TemplateSpan] },
];

const { GetAccessor, MethodDeclaration, SetAccessor } = SyntaxKind;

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
  readonly implicit: typeof IMPLICIT;
}

export class Accessors {
  readonly #overlay: Overlay;
  readonly #installers: readonly Node[];
  readonly #known = new Map<Node, readonly Access[]>();
  #found: Declared | undefined;
  #installed: readonly Installed[] | undefined;

  constructor(overlay: Overlay, installers: readonly Node[]) {
    this.#overlay = overlay;
    this.#installers = installers;
  }

  /** A helper is entered once for each of its callers, and the answer is the same each time. */
  runBy(flow: Flow, code: Node): readonly Access[] {
    return remembered(this.#known, code, () => [
      ...this.#find(flow, outlineOf(code)),
      ...this.#declared.implicit.flatMap(({ name, places }) => calledByLanguage(flow, code, name, places)),
      ...this.#inPlaceOf(flow, code).map((other) => ({ use: (code as Parts).name!, code: other })),
    ]);
  }

  /** The functions that may have taken the place of a class's method. */
  #inPlaceOf(flow: Flow, { kind, name, parent }: Parts): Values {
    if (kind !== MethodDeclaration || !isClassLikeDeclaration(parent)) return [];
    const owner: Values = [{ kind: 'instance', node: parent }];
    const installed = this.#installedIn(flow).filter(
      (one) => one.kind !== SetAccessor && one.key === name!.text && isInstalledOn(flow, one, owner),
    );
    const assigned = assignmentsTo(`this.${name!.text}`, parent).flatMap(({ right }) =>
      flow.of(right, undefined),
    );
    // Binding a method assigns it to itself.
    const isOther = (one: Value): boolean => isCode(one) && one.node.parent !== parent;
    return [...installed.map(({ code }) => code), ...assigned.filter(isOther)];
  }

  /** What runs when code that the build cannot read is given these values, or any value of these types, and reads them whole. */
  readersOf(flow: Flow, values: () => Values, types: () => readonly Type[] = () => []): Values {
    const installed = this.#installedIn(flow).filter(({ kind }) => kind === GetAccessor);
    if (this.#declared.accessors.size + installed.length === 0) return [];
    const objects = objectsIn(flow, values());
    const own = objects.flatMap((one) => codeIn(flow, one).filter(({ node }) => isReader(node)));
    return [
      ...own,
      ...flow.names.readersIn(types()).map((node): Value => ({ kind: 'written', node, frame: undefined })),
      ...installed.filter((one) => isInstalledOn(flow, one, objects)).map(({ code }) => code),
    ];
  }

  #find(flow: Flow, { uses, calls }: Outline): Access[] {
    if (uses.length + calls.length === 0) return [];
    const { accessors, hasProxy } = this.#declared;
    const installed = this.#installedIn(flow);
    const isPlain = accessors.size + installed.length === 0 && !hasProxy;
    const all = [...(isPlain ? uses.filter(isChanged) : uses).map(useAt), ...calls.flatMap(usesInCall)];
    const found = all.flatMap((one) => {
      const { use, object, key, kinds } = one;
      const isLikely = key === undefined ? accessors.size > 0 : accessors.has(key);
      const codes = [
        ...(isLikely ? accessorsRunBy(flow, one, accessors) : []),
        ...installed
          .filter((other) => mayRun(one, other) && isInstalledOn(flow, other, valuesOf(flow, object), one))
          .map(({ code }) => code),
        ...(kinds.includes(SetAccessor) && assignmentMayWrite(flow, object, key) ? UNKNOWN : []),
      ];
      return codes.map((code) => ({ use, code }));
    });
    if (isPlain) return found;
    for (const use of calls.filter((call) => READS_DEEP.test(dottedNameOf(call)))) {
      const read = listed(argumentsOf(use)).slice(0, 1);
      const codes = this.readersOf(
        flow,
        () => read.flatMap((object) => valuesOf(flow, object)),
        () => read.map((object) => flow.names.typeAt(object)),
      );
      found.push(...codes.map((code) => ({ use, code })));
    }
    if (!hasProxy) return found;
    // A proxy hands out further proxies, and a callee may do anything with it, so any use counts for all its traps.
    const objects = [
      ...all.map(({ object }) => object),
      ...calls.flatMap((call) => listed(argumentsOf(call))),
    ];
    return [...found, ...objects.flatMap((use) => trapsOf(flow, use).map((code) => ({ use, code })))];
  }

  #installedIn(flow: Flow): readonly Installed[] {
    return (this.#installed ??= this.#installers.flatMap((site) => installedBy(flow, site)));
  }

  get #declared(): Declared {
    if (this.#found) return this.#found;
    const texts = this.#overlay.sourcesMatching(ACCESSOR).map((path) => this.#overlay.text(path));
    const accessors = new Set(
      texts.flatMap((text) => Array.from(text.matchAll(ACCESSOR), ([, name]) => name)),
    );
    const implicit = IMPLICIT.filter(({ declared }) => this.#overlay.sourcesMatching(declared).length > 0);
    return (this.#found = { accessors, hasProxy: accessors.delete(undefined), implicit });
  }
}

type Held = Extract<Value, { node: Node }>;

/** The functions among an object's members, and its bases'. */
function codeIn(flow: Flow, object: Held): Written[] {
  return lineageOf(flow, object.node)
    .flatMap((owner: Parts) => listed(owner.properties ?? owner.members))
    .map((member): Written => ({
      kind: 'written',
      node: member.initializer ?? member,
      frame: 'frame' in object ? object.frame : undefined,
    }))
    .filter(isCode);
}

/** An object that the tool makes needs no search, as these methods count where it is made. */
function calledByLanguage(flow: Flow, { body }: Parts, name: RegExp, places: SyntaxKind[]): Access[] {
  return nodesIn<Parts>(body, ...places).flatMap(({ expression: use }) =>
    (use && !isCall(use) ? flow.of(use, undefined) : [])
      .flatMap((one) => ('node' in one ? codeIn(flow, one) : []))
      .filter(({ node }) => name.test(memberNameOf(node)?.getText() ?? ''))
      .map((code) => ({ use: use!, code })),
  );
}

/** A method is taken to be called where its key is read, but not where its object is copied. */
function mayRun({ use, key, kinds }: Use, { kind, key: own }: Installed): boolean {
  if ((own ?? key) !== (key ?? own)) return false;
  if (kind !== MethodDeclaration) return kinds.includes(kind);
  return kinds.includes(GetAccessor) && (key !== undefined || isElementAccessExpression(use));
}

/** The instances and literals among these values, and those inside the literals. */
function objectsIn(flow: Flow, values: Values): Held[] {
  const objects = new Map<Node, Held>();
  const add = (one: Value): void => {
    if (!('node' in one) || objects.has(one.node)) return;
    const { properties, elements }: Parts = one.node;
    if (one.kind === 'instance' || properties || elements) objects.set(one.node, one);
  };
  values.forEach(add);
  for (const one of objects.values()) {
    const { node, frame } = one as Written & { node: Parts };
    for (const part of listed(node.properties ?? node.elements)) {
      const isShorthand = part.kind === SyntaxKind.ShorthandPropertyAssignment;
      const held = isShorthand ? part.name! : node.properties ? (part.initializer ?? part.expression) : part;
      // Following a call outside any function is slow, as most of them build a schema.
      if (held && (frame || unwrap(held).kind !== SyntaxKind.CallExpression))
        flow.of(held.kind === SyntaxKind.SpreadElement ? held.expression! : held, frame).forEach(add);
    }
  }
  return [...objects.values()];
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
  const callee = dottedNameOf(call);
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
): Values {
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
    .map((node) => ({ kind: 'written', node, frame: undefined }));
}

function trapsOf(flow: Flow, object: Parts): Values {
  return valuesOf(flow, unwrap(object)).flatMap((one) =>
    one.kind === 'library' && one.made && one.names.join() === 'Proxy,default'
      ? memberOf(flow, flow.argumentsAt(one.made)(1), undefined)
      : [],
  );
}

const isChanged = (use: Node): boolean => kindsRunBy(use).includes(SetAccessor);

function kindsRunBy(use: Node): SyntaxKind[] {
  const { parent } = use;
  const operator =
    isBinaryExpression(parent) && parent.left === use
      ? parent.operatorToken.kind
      : (parent as { operator?: SyntaxKind }).operator;
  if (operator === SyntaxKind.EqualsToken || parent.kind === SyntaxKind.DeleteExpression)
    return [SetAccessor];
  const isUpdate =
    operator === SyntaxKind.PlusPlusToken ||
    operator === SyntaxKind.MinusMinusToken ||
    (operator !== undefined &&
      operator >= SyntaxKind.FirstAssignment &&
      operator <= SyntaxKind.LastAssignment);
  return isUpdate ? [GetAccessor, SetAccessor] : [GetAccessor];
}
