// Judges a call whose code the build cannot read. An asynchronous one may write unless it says that it only reads, and
// a synchronous one only if it says that it writes.

import { isElementAccessExpression, type Node, SyntaxKind } from 'typescript/ast';
import { listed, literalValue, unwrap, userOf } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { methodsOf } from './library-calls.js';
import { memberOf } from './members.js';
import { isCall } from './outline.js';
import { effectsOfSql } from './sql.js';
import { HOLE, textsOf } from './texts.js';
import { isEveryday, type Timing } from './timing.js';
import {
  argumentsOf,
  type Call,
  calleeOf,
  frameAround,
  type Parts,
  type Value,
  type Values,
} from './values.js';
import {
  isBookkeeping,
  isCarrier,
  isRefinement,
  mayEditMemory,
  saysAct,
  saysRead,
  saysWrite,
  startsEdit,
  startsQuery,
  startsQueueing,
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
  if (isOverride(target) || timing.isAsynchronous(call.node, name)) return !onlyReads(flow, call, name);
  if (target.kind === 'library' && editsMemory(flow, timing, call, name)) return false;
  if (saysAct(name)) return !onlyReads(flow, call, name);
  const { expression: receiver }: Parts = unwrap(calleeOf(call.node));
  const isWriteByName = saysWrite(name) || startsQueueing(name);
  if (isWriteByName && !isEveryday(name) && !isBookkeeping(name, receiver ? nameOf(receiver) : '')) {
    // A call that gives nothing may queue its write, as `analytics.track(event)` does.
    const isEdit = target.kind === 'unknown' && startsEdit(name);
    if (isEdit || timing.isForEffect(call.node)) return !onlyReads(flow, call, name);
  }
  return isCarrier(name) && saidByArguments(flow, call, name) === 'write';
}

/**
 * Whether a package's synchronous call only edits a collection or a document. It does if it gives what a `Map` would,
 * or if the function has itself built or parsed the object.
 */
function editsMemory(flow: Flow, timing: Timing, { node, frame }: Call, name: string): boolean {
  const { expression: receiver }: Parts = unwrap(calleeOf(node));
  if (!receiver || !mayEditMemory(name)) return false;
  if (name === 'delete' ? timing.givesBoolean(node) : timing.isChainable(node, receiver)) return true;
  const objects = flow.of(receiver, frame);
  const makers = madeBy(objects).filter(
    (maker) =>
      frameAround(maker.node, frame) &&
      (constructs(maker) || nameOf(calleeOf(maker.node)).startsWith('parse')),
  );
  return makers.length > 0 && makers.length === objects.length;
}

/** For a function that other code calls, as in `ids.map(client.remove)`. */
export function functionMayWrite(timing: Timing, expression: Node, target: Value): boolean {
  const name = nameOf(expression, target);
  if (saysRead(name) && !isCarrier(name)) return false;
  return saysAct(name) || isOverride(target) || timing.isAsynchronousFunction(expression);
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

function onlyReads(flow: Flow, call: Call, name: string): boolean {
  const earlier = stepsBefore(flow, call).map(({ node }) => nameOf(calleeOf(node)));
  if (earlier.some(startsEdit)) return false;
  const said = saidByArguments(flow, call, name);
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

const isObject = (one: Value): boolean =>
  one.kind === 'written' && one.node.kind === SyntaxKind.ObjectLiteralExpression;

/** Arguments can show any call to be a write. Only for a name such as `request` can they show a read. */
function saidByArguments(flow: Flow, call: Call, name: string): Said {
  const argument = flow.argumentsAt(call);
  const [first, second] = [argument(0), argument(1)];
  const objects = first.filter(isObject);
  const isFetch = isCarrier(name) && name.startsWith('fetch');
  const methods = textsOf(
    flow,
    isFetch
      ? methodsOf(flow, call, false)
      : memberOf(flow, [...objects, ...second.filter(isObject)], 'method'),
  );
  const statements = [
    ...first.filter((one) => !isObject(one)),
    ...STATEMENT_KEYS.flatMap((key) => memberOf(flow, objects, key)),
  ];
  const verdicts = statements.flatMap((one) => saidByStatement(flow, one));
  if (verdicts.includes('write') || methods.some((one) => /^(?:post|put|patch|delete)$/i.test(one)))
    return 'write';
  if (!isCarrier(name)) return undefined;
  if (textsOf(flow, memberOf(flow, objects, 'action')).some((one) => !isReadingOperation(one)))
    return 'write';
  if (methods.length > 0)
    return methods.every((one) => READING_METHOD.test(one) || isReadingOperation(one)) ? 'read' : 'write';
  if (verdicts.length > 0 && verdicts.every((one) => one === 'read')) return 'read';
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
