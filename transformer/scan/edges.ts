// Reads the markers that declare a dependency.

import type { Node } from 'typescript/ast';
import type { Edge, Located } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Ask } from '../project/requests.js';
import type { Code } from '../source.js';
import { type Scan, spanOf } from './context.js';
import { CHOICES, oneOf, TEXT } from './kinds.js';
import { constant, Options } from './options.js';
import { agentName, readTarget } from './references.js';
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

/** Gives nothing for a marker with a fault, which it reports. */
export function* readEdge(scan: Scan, { role, node, args }: MarkerUse): Ask<ReadEdge | undefined> {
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
    const target = yield* readTarget(scan, given('producer'));
    const options = yield* optionsOf('resultScope', 'revisionPolicy');
    const resultScope =
      (yield* options.value('resultScope', oneOf('invocation', 'conversation'))) ?? 'invocation';
    const revisionPolicy = yield* options.value('revisionPolicy', oneOf('on_validation_error'));
    return arg && target && { edge: { kind: 'tool', arg, target, resultScope, revisionPolicy } };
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
    const target = yield* readTarget(scan, given('producer'));
    const from = yield* (yield* optionsOf('from')).located('from', TEXT);
    return path && target && { edge: { kind: 'producerReference', path, target, from } };
  }
  const target = yield* readTarget(scan, given('tool'));
  const options = yield* optionsOf('timing', 'instanceControl');
  const timing = (yield* options.value('timing', oneOf('after', 'before'))) ?? 'after';
  const instanceControl = (yield* options.value('instanceControl', oneOf('each', 'all'))) ?? 'each';
  const kind = role === 'dependsOnAwaitFor' ? 'awaitFor' : 'reevaluate';
  return target && { edge: { kind, target, timing, instanceControl } };
}
