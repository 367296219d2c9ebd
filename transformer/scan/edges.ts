// Reads the markers that declare a dependency.

import { isArrayLiteralExpression, type Node } from 'typescript/ast';
import type { Edge, Located, Target } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each } from '../project/requests.js';
import { listed, unwrap } from '../project/syntax.js';
import type { Code } from '../source.js';
import { initializerOf } from './constants.js';
import { type Scan, spanOf } from './context.js';
import { CHOICES, type Kind, oneOf, TEXT, TEXTS } from './kinds.js';
import { constant, Options } from './options.js';
import { agentName, declarationBehind, readTarget } from './references.js';
import type { MarkerUse } from './roles.js';

export interface ReadEdge {
  readonly edge: Edge;
  /** An interrupt's handler, or an agent. */
  readonly live?: Code | undefined;
}

const SIGNATURES: Readonly<Record<string, readonly string[]>> = {
  dependsOnTool: ['producer', 'arg'],
  dependsOnAgent: ['agent', 'arg'],
  dependsOnPrivateData: ['key', 'arg'],
  dependsOnInterrupt: ['arg'],
  dependsOnAwaitFor: ['tool'],
  dependsOnReevaluate: ['tool'],
  requiresProducerReference: ['path', 'producer'],
};

const INPUT_TYPE = oneOf('text', 'choice', 'boolean', 'number', 'email', 'password');

/** A marker with a list of producers gives one edge for each, and those edges share a number in `anyOf`. */
export function* readEdges(scan: Scan, uses: readonly MarkerUse[]): Ask<ReadEdge[]> {
  let lists = 0;
  return (yield* each(uses, (use) => readMarker(scan, use))).flatMap((read): ReadEdge | ReadEdge[] => {
    if (!Array.isArray(read)) return read ?? [];
    const anyOf = read.length > 1 ? ++lists : undefined;
    return read.map((edge) => ({ edge: { ...edge, anyOf } }));
  });
}

type ProducerEdge = Extract<Edge, { kind: 'tool' | 'producerReference' }>;

/** One producer, or a list that is written in place or held by a constant. A faulty one leaves a gap. */
function* readProducers(scan: Scan, argument: Node): Ask<(Target | undefined)[]> {
  const written = unwrap(argument);
  const list = unwrap(initializerOf((yield* declarationBehind(scan, written))?.declaration) ?? written);
  const producers = isArrayLiteralExpression(list) ? listed<Node>(list.elements) : [argument];
  if (producers.length === 0) {
    const details = { problem: 'The list of producers is empty', advice: 'Name at least one tool.' };
    scan.report(diagnostic('invalid_option', scan.symbols.locate(argument), details));
  }
  return yield* each(producers, (producer) => readTarget(scan, producer));
}

/** The option `from`: one path for all the producers, or one for each. */
function pathsFor(count: number): Kind<readonly string[]> {
  return {
    name: count > 1 ? `a string, or a list of ${count} strings` : TEXT.name,
    read(value) {
      const paths = typeof value === 'string' ? Array<string>(count).fill(value) : TEXTS.read(value);
      return paths?.length === count ? paths : undefined;
    },
  };
}

/** Gives nothing for a marker with a fault, which it reports. */
function* readMarker(
  scan: Scan,
  { role, node, args }: MarkerUse,
): Ask<ReadEdge | ProducerEdge[] | undefined> {
  const names = SIGNATURES[role]!;
  if (args.length < names.length) {
    const details = {
      problem: `${role} lacks its argument "${names[args.length]}"`,
      advice: `Write ${role}(${names.join(', ')}).`,
    };
    scan.report(diagnostic('invalid_option', scan.symbols.locate(node), details));
    return undefined;
  }
  const given = (name: string): Node => args[names.indexOf(name)]!;
  const text = (name: string): Ask<Located<string> | undefined> =>
    constant(scan, given(name), `The argument "${name}" of ${role}`, TEXT);
  const optionsOf = (...allowed: string[]): Ask<Options> =>
    Options.read(scan, role, args[names.length], allowed);
  const arg = names.includes('arg') ? yield* text('arg') : undefined;

  if (role === 'dependsOnTool') {
    const targets = yield* readProducers(scan, given('producer'));
    const options = yield* optionsOf('resultScope', 'revisionPolicy');
    const resultScope =
      (yield* options.value('resultScope', oneOf('invocation', 'conversation'))) ?? 'invocation';
    const revisionPolicy = yield* options.value('revisionPolicy', oneOf('on_validation_error'));
    return targets.flatMap((target) =>
      arg && target ? { kind: 'tool', arg, target, resultScope, revisionPolicy } : [],
    );
  }
  if (role === 'dependsOnAgent') {
    const agent = yield* agentName(scan, given('agent'));
    return arg && { edge: { kind: 'agent', arg, agent }, live: [spanOf(given('agent'))] };
  }
  if (role === 'dependsOnPrivateData') {
    const key = yield* text('key');
    return arg && { edge: { kind: 'privateData', arg, key: key?.value ?? '' } };
  }
  if (role === 'dependsOnInterrupt') {
    const options = yield* optionsOf('prompt', 'handler', 'inputType', 'choices');
    const prompt = yield* options.value('prompt', TEXT);
    const inputType = yield* options.located('inputType', INPUT_TYPE);
    const choices = yield* options.located('choices', CHOICES);
    return (
      arg && { edge: { kind: 'interrupt', arg, prompt, inputType, choices }, live: options.live('handler') }
    );
  }
  if (role === 'requiresProducerReference') {
    const path = yield* text('path');
    const targets = yield* readProducers(scan, given('producer'));
    const paths = yield* (yield* optionsOf('from')).located('from', pathsFor(targets.length));
    return targets.flatMap((target, at) => {
      const from = paths && { ...paths, value: paths.value[at]! };
      return path && target ? { kind: 'producerReference', path, target, from } : [];
    });
  }
  const target = yield* readTarget(scan, given('tool'));
  const options = yield* optionsOf('timing', 'instanceControl');
  const timing = (yield* options.value('timing', oneOf('after', 'before'))) ?? 'after';
  const instanceControl = (yield* options.value('instanceControl', oneOf('each', 'all'))) ?? 'each';
  const kind = role === 'dependsOnAwaitFor' ? 'awaitFor' : 'reevaluate';
  return target && { edge: { kind, target, timing, instanceControl } };
}
