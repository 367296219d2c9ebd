// Judges a call whose code the build cannot read. An asynchronous one may write unless it says that it only reads, and
// a synchronous one if it says that it writes, or runs code of the project that is out of sight.

import { isElementAccessExpression, type Node, SyntaxKind } from 'typescript/ast';
import { listed, literalValue, unwrap, userOf } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { methodsOf } from './library-calls.js';
import { baseOf, lineageOf, memberOf } from './members.js';
import { isCall, isForward } from './outline.js';
import { effectsOfSql } from './sql.js';
import { isKnownModule } from './table.js';
import { HOLE, textsOf } from './texts.js';
import { isEveryday, type Timing } from './timing.js';
import {
  argumentsOf,
  type Call,
  calleeOf,
  frameAround,
  isObjectLiteral,
  type Parts,
  type Value,
  type Values,
} from './values.js';
import {
  isBookkeeping,
  isCarrier,
  isInMemory,
  isMonitor,
  isRefinement,
  isStore,
  mayEditMemory,
  onlyObserves,
  onlyWraps,
  runsHandler,
  saysAct,
  saysRead,
  saysWrite,
  startsEdit,
  startsQuery,
  startsQueueing,
  staysInCall,
} from './wording.js';

/** Whether a call is `new` or `super(…)`. */
export function constructs({ node }: Call): boolean {
  return node.kind === SyntaxKind.NewExpression || calleeOf(node).kind === SyntaxKind.SuperKeyword;
}

/** Whether a class is a package's error, such as Nest's `NotFoundException`. Making one has no effect. */
export function isErrorClass(type: Value): boolean {
  return type.kind === 'library' && /(?:Error|Exception)$/.test(type.names.at(-1) ?? '');
}

export function callMayWrite(flow: Flow, timing: Timing, call: Call, target: Value): boolean {
  if (constructs(call)) return false;
  const name = nameOf(calleeOf(call.node), target);
  if (staysInCall(name) || givesClient(flow, call, name, target)) return false;
  const isSuspect =
    isOverride(target) ||
    timing.isAsynchronous(call.node, name) ||
    mayWriteAtOnce(flow, timing, call, name, target);
  if (isSuspect) return !onlyReads(flow, timing, call, name);
  return isCarrier(name) && saidByArguments(flow, timing, call, name) === 'write';
}

/** As `await context.stripe()` does: the project's own method, which is named for the package whose client it gives. */
function givesClient(flow: Flow, { node }: Call, name: string, target: Value): boolean {
  if (target.kind === 'library' || argumentsOf(node).length > 0 || saysWrite(name)) return false;
  return flow.names.packageGivenBy(node) === name;
}

/** A function out of a `Map`, a list, a record or a registry may be any of the project's. */
function isPicked(callee: Node, target: Value): boolean {
  if (callee.kind === SyntaxKind.PropertyAccessExpression && !isForward(callee)) return false;
  if (target.kind === 'unknown') return target.isPicked === true || target.made !== undefined;
  if (target.kind !== 'library') return isElementAccessExpression(callee);
  return target.names.at(-1) === 'default' && (target.module === 'language' || target.names.at(-2) === 'get');
}

function mayWriteAtOnce(flow: Flow, timing: Timing, call: Call, name: string, target: Value): boolean {
  const callee: Parts = unwrap(calleeOf(call.node));
  const receiver = callee.expression;
  const isOwn = target.kind !== 'library';
  if (!isOwn && receiver && editsMemory(flow, timing, call, name, receiver)) return false;
  if (saysAct(name)) return true;
  if (isEveryday(name)) return false;
  if (isPicked(callee, target)) return true;
  const isEdit = isOwn ? startsEdit(name) || runsHandler(name) : receiver && STORE_VERBS.test(name);
  const isGivenData = argumentsOf(call.node).length > 0;
  if (!isEdit && !(mayWriteUnseen(name, target, isGivenData) && timing.isForEffect(call.node))) return false;
  return !isBookkeeping(name, receiver ? namesOf(flow, receiver) : []);
}

/** A store may give back itself, or what it stored. */
const STORE_VERBS = /^(?:set|put|update|remove)$/;

/**
 * For a function that is called only for its effect. A package's is suspect if its name says so, as in
 * `analytics.track(event)`. The project's own, behind an interface or in a field, is suspect if it is given something,
 * unless its name clears it.
 */
function mayWriteUnseen(name: string, target: Value, isGivenData = true): boolean {
  if (saysWrite(name) || startsQueueing(name)) return true;
  return target.kind !== 'library' && isGivenData && !onlyObserves(name);
}

/** The names of an object and of its type. */
function namesOf(flow: Flow, object: Node): string[] {
  return [nameOf(object), ...flow.names.typesAt(object).flatMap((type) => type.getSymbol()?.name ?? [])];
}

/**
 * Whether a package's synchronous call only edits a collection or a document. It does if the function has itself parsed
 * the object. Else the object must be named like one, and be built by the function or give what a `Map` would.
 */
function editsMemory(
  flow: Flow,
  timing: Timing,
  { node, frame }: Call,
  name: string,
  receiver: Node,
): boolean {
  if (!mayEditMemory(name)) return false;
  const isNamedSo = isInMemory(namesOf(flow, receiver));
  if (isNamedSo && (name === 'delete' ? timing.givesBoolean(node) : timing.isChainable(node, receiver)))
    return true;
  const objects = flow.of(receiver, frame);
  const makers = madeBy(objects).filter(
    (maker) =>
      frameAround(maker.node, frame) &&
      (constructs(maker) ? isNamedSo : nameOf(calleeOf(maker.node)).startsWith('parse')),
  );
  return makers.length > 0 && makers.length === objects.length;
}

/** For a function that other code calls, as in `ids.map(client.remove)`. */
export function functionMayWrite(timing: Timing, expression: Node, target: Value): boolean {
  const name = nameOf(expression, target);
  if (saysRead(name) && !isCarrier(name)) return false;
  if (saysAct(name) || isOverride(target) || timing.isAsynchronousFunction(expression)) return true;
  if (isPicked(unwrap(expression), target)) return true;
  return !isEveryday(name) && mayWriteUnseen(name, target) && timing.givesNothing(expression);
}

/** A decorator that cannot be read may put any code around the method. Nest's only attach metadata. */
export function decoratorMayWrite(expression: Node, decorator: Value, isOnClass: boolean): boolean {
  const module = decorator.kind === 'library' ? decorator.module : '';
  const maker = isOnClass && isCall(expression) ? calleeOf(expression) : expression;
  return !(isKnownModule(module) || module.startsWith('@nestjs/') || onlyWraps(nameOf(maker), isOnClass));
}

/**
 * Whether assigning to an object's property, or deleting it, may run a package's code that writes. A setter may, unless
 * its object is named like a collection or a document. A store may keep any property that it is given.
 */
export function assignmentMayWrite(flow: Flow, object: Node, key: string | undefined): boolean {
  if (key === 'cookie' && nameOf(object) === 'document') return true;
  // Asking for a type is slow, and most assignments are to a literal or to an instance of the project's own class.
  const isOwn = (one: Value): boolean =>
    'node' in one &&
    lineageOf(flow, one.node).every((owner) => baseOf(flow, owner).every(({ kind }) => kind === 'written'));
  const objects = flow.of(object, undefined);
  if (objects.length > 0 && objects.every(isOwn)) return false;
  return flow.names.typesAt(object).some((type) => {
    const setters = flow.names.foreignSettersOf(type, key);
    const keepsAny = setters.length === 0 && flow.names.hasForeignMethod(type, /^set(?:Item)?$/);
    if (setters.length === 0 && !keepsAny) return false;
    const names = namesOf(flow, object);
    if (isStore(names)) return flow.names.propertiesAt(object, (name) => name === key).length === 0;
    return !setters.every(isKnownModule) && !isInMemory(names) && !isMonitor(names);
  });
}

/** An override is the project's own code, which can write a file or a database and still return at once. */
const isOverride = (target: Value): boolean => target.kind === 'unknown' && target.isOverride === true;

/** The name under which a function was first read counts before that of a variable which holds it. */
function nameOf(expression: Node, target?: Value): string {
  const own = target?.kind === 'library' ? target.names.at(-1) : target?.kind === 'unknown' && target.name;
  if (own && own !== 'default') return own;
  const node: Parts = unwrap(expression);
  if (isElementAccessExpression(node)) return String(literalValue(node.argumentExpression) ?? '');
  if (isCall(node)) return calleeOf(node).name?.text === 'bind' ? nameOf(calleeOf(node).expression!) : '';
  return (node.name ?? node).text ?? '';
}

function onlyReads(flow: Flow, timing: Timing, call: Call, name: string): boolean {
  const earlier = stepsBefore(flow, call).map(({ node }) => nameOf(calleeOf(node)));
  if (earlier.some(startsEdit)) return false;
  const said = saidByArguments(flow, timing, call, name);
  if (said) return said === 'read';
  if (isCarrier(name) && argumentsOf(call.node).length > 0) return false;
  if (saysRead(name)) return true;
  const origin = earlier.find((one) => startsQuery(one) || !isRefinement(one));
  if (isRefinement(name) && origin !== undefined && (name === 'promise' ? saysRead : startsQuery)(origin))
    return true;
  return !saysWrite(name) && leadsToQuery(call.node);
}

/** The calls of a builder that led to this one, from the nearest back. An awaited call is over, and ends the chain. */
function stepsBefore(flow: Flow, call: Call): Call[] {
  const steps = [call];
  for (const { node, frame } of steps) {
    const callee: Parts = unwrap(calleeOf(node));
    if (callee.kind !== SyntaxKind.PropertyAccessExpression) continue;
    const receiver = unwrap(callee.expression!);
    const makers = isCall(receiver) ? [{ node: receiver, frame }] : madeBy(flow.of(receiver, frame));
    for (const maker of makers) {
      const isNew = steps.every((step) => step.node !== maker.node);
      if (isNew && userOf(maker.node).kind !== SyntaxKind.AwaitExpression) steps.push(maker);
    }
  }
  return steps.slice(1);
}

function madeBy(values: Values): Call[] {
  return values.flatMap((one) => ('made' in one && one.made) || []);
}

/** As `knex('users')` does in `knex('users').where(…).select()`. */
function leadsToQuery(step: Node): boolean {
  const access: Parts = userOf(step);
  if (access.kind !== SyntaxKind.PropertyAccessExpression || !isCall(access.parent)) return false;
  const next = access.name!.text!;
  return startsQuery(next) || (isRefinement(next) && leadsToQuery(access.parent));
}

type Said = 'read' | 'write' | undefined;

const READING_METHOD = /^(?:get|head|options)$/i;

/** The properties in which a client takes its SQL or GraphQL. */
const STATEMENT_KEYS = ['query', 'document', 'sql', 'sqlText', 'statement', 'text'];

/** Arguments can show any call to be a write. Only for a name such as `request` can they show a read. */
function saidByArguments(flow: Flow, timing: Timing, call: Call, name: string): Said {
  const argument = flow.argumentsAt(call);
  const [first, second] = [argument(0), argument(1)];
  const objects = first.filter(isObjectLiteral);
  const isFetch = isCarrier(name) && (name.startsWith('fetch') || timing.isLikeFetch(calleeOf(call.node)));
  const methods = textsOf(
    flow,
    isFetch
      ? methodsOf(flow, call, false)
      : memberOf(flow, [...objects, ...second.filter(isObjectLiteral)], 'method'),
  );
  const statements = [
    ...first.filter((one) => !isObjectLiteral(one)),
    ...STATEMENT_KEYS.flatMap((key) => memberOf(flow, objects, key)),
  ];
  const verdicts = statements.flatMap((one) => saidByStatement(flow, one));
  if (verdicts.includes('write') || methods.some((one) => /^(?:post|put|patch|delete)$/i.test(one)))
    return 'write';
  if (!isCarrier(name)) return undefined;
  const actions = textsOf(flow, memberOf(flow, objects, 'action'));
  if (!actions.every(isReadingOperation)) return 'write';
  if (methods.length > 0)
    return methods.every((one) => READING_METHOD.test(one) || isReadingOperation(one)) ? 'read' : 'write';
  if (verdicts.length + actions.length > 0 && verdicts.every((one) => one === 'read')) return 'read';
  // A generated document is known by its name, such as `GetUserDocument`.
  const constant: Parts | undefined = listed(argumentsOf(call.node))[0];
  if (constant?.kind === SyntaxKind.Identifier && /^[A-Z].*Document$/.test(constant.text!))
    return saysRead(constant.text!) ? 'read' : 'write';
  const isPlainQuery = name === 'query' && statements.length === 0;
  return isPlainQuery || isFetch ? 'read' : undefined;
}

/** A statement is SQL, GraphQL, a route such as `GET /users`, the name of an operation, or a command object. */
function saidByStatement(flow: Flow, statement: Value): Said[] {
  const [maker] = madeBy([statement]);
  if (maker?.node.kind === SyntaxKind.NewExpression)
    return [saysRead(nameOf(calleeOf(maker.node))) ? 'read' : undefined];
  const isTagged = maker?.node.kind === SyntaxKind.TaggedTemplateExpression;
  const texts = textsOf(flow, isTagged ? flow.argumentsAt(maker)(0) : [statement]);
  return texts.map((text) => saidByText(text.replace(/^\s*#.*$/gm, '').trim()));
}

function saidByText(text: string): Said {
  const isWrite =
    /(?:^|[}\0])\s*mutation\b[^{]*\{|^(?:POST|PUT|PATCH|DELETE)(?: |$)/.test(text) ||
    (/\s(?:from|into|set|table|index|view|schema|database)\s/i.test(text) &&
      effectsOfSql(text).includes('database_write'));
  if (isWrite) return 'write';
  const isSelect = /^(?:select|with|show|explain)\s/i.test(text) && effectsOfSql(text).length === 0;
  return isSelect || /^(?:query\b[^{]*)?\{|^(?:GET|HEAD) /.test(text) || isReadingOperation(text)
    ? 'read'
    : undefined;
}

/** Such as `users.list`. */
function isReadingOperation(text: string): boolean {
  return !text.includes(HOLE) && /^[\w.]+$/.test(text) && saysRead(text.split('.').at(-1)!);
}
