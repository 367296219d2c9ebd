// The checks that need only the tool itself.

import type { InterruptDependency } from '../../runtime/manifest.js';
import type { Argument, Edge, ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic, isError } from '../diagnostics/diagnostic.js';
import { suggest } from '../diagnostics/suggest.js';
import { trimmingSchemaOf } from '../emit/trimming.js';
import { alternativesOf } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import type { TypeModel } from '../types/model.js';
import { checkEffects } from './effects.js';
import { resolveInterrupt } from './interrupts.js';
import { followPath } from './paths.js';
import { checkInitializer, checkType, faultsOf, type Gathered, warningsOf } from './types.js';

export interface CheckedTool {
  readonly declaration: ToolDeclaration;
  /** What a model supplies. */
  readonly input: TypeModel;
  /** Absent where the output is a JSON Schema. */
  readonly output: TypeModel | undefined;
  readonly interrupts: ReadonlyMap<Edge, InterruptDependency>;
  readonly diagnostics: readonly Diagnostic[];
}

const MARKER_OF = {
  tool: 'dependsOnTool',
  agent: 'dependsOnAgent',
  privateData: 'dependsOnPrivateData',
  interrupt: 'dependsOnInterrupt',
} as const;

type Report = (diagnostic: Diagnostic) => void;

export function checkTool(declaration: ToolDeclaration): CheckedTool {
  const diagnostics = checkEffects(declaration);
  const report: Report = (one) => void diagnostics.push(one);
  const tool = declaration.name.value;
  checkName(declaration, report);
  checkOutputSchema(declaration, report);
  if (declaration.retriesAt && declaration.traits.retries && !isRepeatable(declaration))
    report(diagnostic('unsafe_retries', declaration.retriesAt, { tool }));
  const byName = argumentsByName(declaration, report);
  checkApprovalRule(declaration, byName, report);
  const hidden = bind(declaration, byName, report);
  checkPreconditions(declaration, byName, hidden, report);

  const broken = new Set<string>();
  const gathered: Gathered = { lost: [], compiled: [], unoffered: [] };
  for (const { name, type, location, isContext } of declaration.arguments) {
    const faults =
      isContext || hidden.get(name) === MARKER_OF.privateData
        ? []
        : faultsOf(
            { type, path: name, location, direction: hidden.has(name) ? 'injected' : 'input' },
            gathered,
          );
    if (faults.some(isError)) broken.add(name);
    diagnostics.push(...faults);
  }
  // A class tool is made with `new`, so the initializers of its own fields do run.
  for (const one of declaration.arguments) {
    if (!hidden.has(one.name) && !declaration.fields?.includes(one.name))
      diagnostics.push(...checkInitializer(one, one.name, one.location));
  }
  diagnostics.push(...warningsOf(gathered));
  if (broken.size === 0) checkNesting(declaration, hidden, report);
  const input = inputOf(declaration, hidden, report);
  const interrupts = new Map<Edge, InterruptDependency>();
  for (const edge of declaration.edges) {
    if (edge.kind === 'producerReference') followPath(edge.path, input, `the input of ${tool}`, report);
    if (edge.kind !== 'interrupt') continue;
    const isSound = !broken.has(edge.arg.value) && hidden.get(edge.arg.value) === MARKER_OF.interrupt;
    interrupts.set(
      edge,
      resolveInterrupt(edge, isSound ? byName.get(edge.arg.value) : undefined, tool, report),
    );
  }
  return { declaration, input, output: outputOf(declaration, hidden, report), interrupts, diagnostics };
}

export function isRepeatable({ permissions, destructive, traits }: ToolDeclaration): boolean {
  return traits.idempotent === true || (!destructive && permissions.every((name) => name === 'read'));
}

/** The runtime drops the fields that the schema forbids, so it must be able to tell which they are. */
function checkOutputSchema({ output, name, published }: ToolDeclaration, report: Report): void {
  if (output.kind !== 'schema' || published) return;
  const parts = new Set<string>();
  trimmingSchemaOf(output.schema, (part) => parts.add(part));
  for (const part of parts) {
    const problem = `The schema of toolOutput has ${part}, so the runtime cannot tell which fields of ${name.value}'s result may leave`;
    const advice =
      'List the allowed fields under `properties`, with an `anyOf` for each choice, or write toolOutput<Result>().';
    report(diagnostic('invalid_option', name.location, { problem, advice }));
  }
}

/** A misspelt argument is `undefined`, so a rule such as `cents > 5000` would never ask. */
function checkApprovalRule(
  { name, approvalReads, openInput }: ToolDeclaration,
  byName: ReadonlyMap<string, Argument>,
  report: Report,
): void {
  for (const { value: arg, location } of openInput ? [] : approvalReads) {
    if (byName.has(arg)) continue;
    const advice = suggest(arg, [...byName.keys()], 'needsApproval is given the arguments by their names.');
    report(diagnostic('unknown_argument', location, { arg, tool: name.value, advice }));
  }
}

/** A name that a check is not given is `undefined`, so a rule such as `status !== 'shipped'` would always pass. */
function checkPreconditions(
  { name, preconditions, openInput }: ToolDeclaration,
  byName: ReadonlyMap<string, Argument>,
  hidden: ReadonlyMap<string, string>,
  report: Report,
): void {
  const given: readonly unknown[] = [undefined, MARKER_OF.tool, MARKER_OF.agent, MARKER_OF.interrupt];
  for (const { value: arg, location } of preconditions.flatMap(({ reads }) => reads)) {
    if (!byName.has(arg) && !openInput) {
      const otherwise = 'Add the parameter, or give the precondition only to the tools that have it.';
      const advice = suggest(arg, [...byName.keys()], otherwise);
      report(diagnostic('unknown_argument', location, { arg, tool: name.value, advice }));
    } else if (!given.includes(hidden.get(arg))) {
      const problem = `A precondition is not given "${arg}", which ${hidden.get(arg)} fills`;
      const advice = "Read the request's data from the check's second parameter, the ToolContext.";
      report(diagnostic('invalid_option', location, { problem, advice }));
    }
  }
}

/** Other libraries give a tool its whole input as one object. Here that parameter would be one key of the input. */
function checkNesting(
  { name: tool, arguments: args, parameters }: ToolDeclaration,
  hidden: ReadonlyMap<string, string>,
  report: Report,
): void {
  const [only, ...others] = args.filter(({ name }) => !hidden.has(name));
  if (!only || others.length > 0 || !/^_?(args|input|params)$/.test(only.name)) return;
  const { present } = alternativesOf(only.type);
  const isObject = present.every(({ type }) => type.kind === 'object' && type.properties.length > 0);
  if (!parameters.includes(only.name) || present.length === 0 || !isObject) return;
  const advice =
    present.length === 1
      ? `Write \`{ ...${only.name} }\` in its place, which makes its fields the input, or name it for what it holds.`
      : 'A union cannot be the whole input, so name the parameter for what it holds.';
  report(diagnostic('nested_input', only.location, { tool: tool.value, arg: only.name, advice }));
}

function checkName({ name: { value: name, location } }: ToolDeclaration, report: Report): void {
  if (/^[a-zA-Z0-9_-]{1,64}$/.test(name)) return;
  const suggestion = name.replace(/[^a-zA-Z0-9_-]+/g, '_').slice(0, 48) || 'my_tool';
  const problem = name
    ? `"${name}" is not a valid tool name: it must be 1 to 64 letters, digits, \`_\` or \`-\``
    : 'This tool has no name';
  report(diagnostic('invalid_name', location, { problem, suggestion }));
}

function argumentsByName(declaration: ToolDeclaration, report: Report): Map<string, Argument> {
  const byName = new Map<string, Argument>();
  const isConsumer = declaration.edges.some(({ kind }) => kind === 'tool');
  for (const argument of declaration.arguments) {
    const { name, location } = argument;
    const isReserved = isConsumer && name === 'use_results';
    if (isReserved || byName.has(name)) {
      const problem = isReserved
        ? 'A model picks results with "use_results", so a consumer cannot have an input of that name'
        : `Two inputs are named "${name}"`;
      report(diagnostic('unsupported_signature', location, { problem, advice: 'Rename the parameter.' }));
    }
    byName.set(name, argument);
  }
  return byName;
}

/** The hidden parameters, each with what fills it. */
function bind(
  declaration: ToolDeclaration,
  byName: ReadonlyMap<string, Argument>,
  report: Report,
): Map<string, string> {
  const tool = declaration.name.value;
  const hidden = new Map(
    declaration.arguments.filter(({ isContext }) => isContext).map(({ name }) => [name, 'the ToolContext']),
  );
  if (declaration.dryRunCapable) {
    const flag = byName.get('dryRun');
    if (flag && describeType(flag.type) === 'boolean') hidden.set('dryRun', 'dryRunCapable');
    else report(diagnostic('missing_dry_run_parameter', declaration.dryRunCapable, { tool }));
    if (hidden.has('dryRun') && declaration.behaviour.ignoresDryRun)
      report(diagnostic('dry_run_ignored', declaration.dryRunCapable, { tool }));
  }
  const lists = new Set<number>();
  for (const edge of declaration.edges) {
    if (!('arg' in edge)) continue;
    // A list of producers fills its parameter once.
    if (edge.kind === 'tool' && edge.anyOf) {
      if (lists.has(edge.anyOf)) continue;
      lists.add(edge.anyOf);
    }
    const { value: arg, location } = edge.arg;
    const first = hidden.get(arg);
    if (first) report(diagnostic('argument_bound_twice', location, { arg, tool, first }));
    else if (byName.has(arg)) hidden.set(arg, MARKER_OF[edge.kind]);
    else
      report(
        diagnostic('unknown_argument', location, {
          arg,
          tool,
          advice: suggest(arg, [...byName.keys()], 'Add the parameter.'),
        }),
      );
  }
  return hidden;
}

function inputOf(
  { arguments: args, openInput }: ToolDeclaration,
  hidden: ReadonlyMap<string, string>,
  report: Report,
): TypeModel {
  if (!openInput)
    return { kind: 'object', properties: args.filter(({ name }) => !hidden.has(name)), indexes: [] };
  const { value: type, location } = openInput;
  const faults = checkType({ type, path: 'input', location, direction: 'input' });
  faults.forEach(report);
  if (!faults.some(isError) && args.some(({ isContext }) => !isContext)) {
    const problem =
      'A destructured object with an index signature takes every name, so it must be the only parameter';
    report(diagnostic('unsupported_signature', location, { problem, advice: 'Give the parameter a name.' }));
  }
  return type;
}

function outputOf(
  { output, arguments: args, name }: ToolDeclaration,
  hidden: ReadonlyMap<string, string>,
  report: Report,
): TypeModel | undefined {
  if (output.kind === 'schema') return undefined;
  if (output.kind === 'type') {
    checkType({ type: output.type, path: 'result', location: output.location, direction: 'output' }).forEach(
      report,
    );
    return output.type;
  }
  // Private data may have any type, and is part of the result only where JSON can carry it.
  const isData = ({ name: field, type, isContext }: Argument): boolean =>
    !isContext &&
    hidden.get(field) !== 'dryRunCapable' &&
    alternativesOf(type).present.length > 0 &&
    (hidden.get(field) !== MARKER_OF.privateData ||
      checkType({ type, path: field, location: name.location, direction: 'input' }).every(
        ({ code }) => code === 'unread_tag' || code === 'ignored_initializer',
      ));
  return { kind: 'object', properties: args.filter(isData), indexes: [] };
}
