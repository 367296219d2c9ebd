// Applies the table to one call of a library.

import { SyntaxKind } from 'typescript/ast';
import { unwrap, userOf } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { memberOf } from './members.js';
import { assignmentsTo } from './outline.js';
import { effectsOfSql } from './sql.js';
import { type Outcome, ruleFor } from './table.js';
import { HOLE, textsOf } from './texts.js';
import {
  argumentsOf,
  type Call,
  calleeOf,
  frameAround,
  UNKNOWN,
  isObjectLiteral,
  isOpaque,
  type Library,
  type Parts,
  type Value,
  type Values,
} from './values.js';

const WITHOUT_ARGUMENTS = {
  fetch: 'http_read',
  request: 'may_write',
  sql: 'may_write',
  statement: 'may_write',
  open: 'may_write',
  stream: 'unknown',
  pipe: 'unknown',
} as const;

/** `call` is absent for a function that is handed to other code, which calls it with unknown arguments. */
export function effectsOfCall(flow: Flow, target: Library, call: Call | undefined): Outcome[] {
  const name = target.names.at(-1) ?? 'default';
  const rule = ruleFor(target.module, name);
  if (rule === undefined) return [];
  if (!call)
    return [
      rule in WITHOUT_ARGUMENTS
        ? WITHOUT_ARGUMENTS[rule as keyof typeof WITHOUT_ARGUMENTS]
        : (rule as Outcome),
    ];
  const argument = flow.argumentsAt(call);
  switch (rule) {
    case 'fetch':
    case 'request':
      return requestEffects(flow, target, call, rule === 'request');
    case 'sql':
      return sqlEffects(flow, argument(0));
    case 'statement': {
      const effects = receiverOf(flow, target, call).flatMap((one) => statementEffects(flow, one));
      return name === 'run' ? effects.map(() => 'database_write') : effects;
    }
    case 'open':
      return textsOf(flow, argument(1)).flatMap((flags) =>
        flags.includes(HOLE) ? 'may_write' : /[wa+]/.test(flags) ? 'file_write' : [],
      );
    case 'stream':
      return receiverOf(flow, target, call).flatMap(streamEffect);
    case 'pipe': {
      const targets = [...argumentsOf(call.node).keys()].slice(name === 'pipe' ? 0 : 1);
      // What is written in place is an options object or a function, which is followed as a callback.
      return targets
        .flatMap(argument)
        .filter(({ kind }) => kind !== 'written')
        .flatMap(streamEffect);
    }
    default:
      return [rule === 'file_write' && isToTerminal(call) ? 'log' : rule];
  }
}

/** As in `writeSync(2, text)`. A `FileHandle` takes its data first, and that is never a number. */
function isToTerminal({ node }: Call): boolean {
  const [file, data] = argumentsOf(node);
  return data !== undefined && /^(?:[12]|process\.std(?:out|err)\.fd)$/.test(file!.getText());
}

/** The object that a method is called on. */
function receiverOf(flow: Flow, target: Library, { node, frame }: Call): Values {
  const callee: Parts = unwrap(calleeOf(node));
  return callee.kind === SyntaxKind.PropertyAccessExpression ? flow.of(callee.expression!, frame) : [target];
}

function streamEffect(stream: Value): Outcome | [] {
  if (stream.kind !== 'library') return 'unknown';
  if (stream.names.includes('stdout') || stream.names.includes('stderr')) return 'log';
  if (stream.names.includes('createWriteStream')) return 'file_write';
  // A write to a request's stream adds no effect, as the call that made the request has one already.
  return /^(?:https?|crypto|zlib)$/.test(stream.module) && stream.made ? [] : 'unknown';
}

function requestEffects(flow: Flow, target: Library, call: Call, mayBeOptionsAlone: boolean): Outcome[] {
  const own = methodsOf(flow, call, mayBeOptionsAlone);
  const methods = textsOf(flow, own.length > 0 ? own : defaultMethodsOf(flow, target, call));
  if (methods.length === 0) return ['http_read'];
  return methods.flatMap((method): Outcome | Outcome[] => {
    if (method.includes(HOLE)) return ['http_read', 'may_write'];
    return /^(?:get|head|options)$/i.test(method) ? 'http_read' : 'http_write';
  });
}

/** The methods that are written where a client was made, as in `got.extend({ method: 'POST' })`. */
function defaultMethodsOf(flow: Flow, target: Library, call: Call): Value[] {
  const calls = [call];
  for (const one of calls) {
    for (const client of receiverOf(flow, target, one)) {
      const made =
        client.kind === 'library' && /^(?:create|extend)$/.test(client.names.at(-2) ?? '') && client.made;
      if (made && calls.every(({ node }) => node !== made.node)) calls.push(made);
    }
  }
  return calls
    .slice(1)
    .flatMap((made) => methodsOf(flow, made, true))
    .filter(({ kind }) => kind === 'written');
}

/** The values of `method` in the first two arguments, or in those of a `new Request(…)`. */
export function methodsOf(flow: Flow, call: Call, mayBeOptionsAlone: boolean): Value[] {
  const argument = flow.argumentsAt(call);
  const isOptions = (one: Value): boolean =>
    one.kind === 'written' ? one.node.kind === SyntaxKind.ObjectLiteralExpression : true;
  const options = argument(1).filter(isOptions);
  const methods: Value[] = [];
  const written = argumentsOf(call.node);
  const isAlone = mayBeOptionsAlone && written.length === 1 && !flow.names.isText(written[0]!);
  for (const first of argument(0)) {
    if (first.kind === 'library' && first.made && first.names.slice(-2).join() === 'Request,default')
      methods.push(...methodsOf(flow, first.made, false));
    else if (first.kind === 'library' || first.kind === 'unknown') {
      // A request that was made elsewhere brings its own method.
      if ((isAlone && first.kind === 'unknown') || flow.names.mayHave(written[0]!, 'method'))
        methods.push(...UNKNOWN);
    } else if (isOptions(first) && (isAlone || !isOpaque(first))) options.push(first);
  }
  return [
    ...methods,
    ...memberOf(flow, options, 'method'),
    ...options.flatMap((one) => methodsAssignedTo(flow, one, call)),
  ];
}

/** Options may be given their method under another name, in the file that writes them or in the one that sends them. */
function methodsAssignedTo(flow: Flow, options: Value, call: Call): Values {
  if (options.kind !== 'written' || userOf(options.node) === call.node) return [];
  const files = new Set([options.node, call.node].map((node) => node.getSourceFile()));
  const assignments = [...files].flatMap((file) => assignmentsTo('.method', file));
  return assignments.flatMap(({ left, right }) => {
    const frame = frameAround(left, call.frame) ?? frameAround(left, options.frame);
    const owners = flow.of((unwrap(left) as Parts).expression!, frame);
    const mayBeSame = (one: Value): boolean =>
      one.kind === 'unknown' || (one.kind === 'written' && one.node === options.node);
    return owners.some(mayBeSame) ? flow.of(right, frame) : [];
  });
}

function sqlEffects(flow: Flow, queries: Values): Outcome[] {
  const written = queries.flatMap((query) => sqlIn(flow, query));
  return textsOf(flow, written).flatMap(effectsOfSql);
}

function statementEffects(flow: Flow, statement: Value): Outcome[] {
  const made = statement.kind === 'library' ? statement.made : undefined;
  return made ? sqlEffects(flow, flow.argumentsAt(made)(0)) : ['may_write'];
}

function sqlIn(flow: Flow, query: Value): Values {
  // A tagged template, such as sql`…`, and then the `{ text }` of pg.
  if (query.kind === 'library' && query.made) return flow.argumentsAt(query.made)(0);
  const text = memberOf(flow, [query].filter(isObjectLiteral), 'text');
  return text.length > 0 ? text : [query];
}
