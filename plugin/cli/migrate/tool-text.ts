// The new code of one tool: its type, its typed function, and what takes the place of the old declaration.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { nodesIn } from '../../../transformer/project/walk.js';
import {
  carriedParts,
  defaultedElements,
  extrasOf,
  functionText,
  takesInput,
  type Writer,
} from './function-text.js';
import type { Plan } from './plan.js';
import type { Shape } from './shape.js';
import { isMcp, valueOf } from './sites.js';
import { docComment, indented, LINE_WIDTH, pascalCase, type Range, rangeOf } from './style.js';
import { typeDeclarations } from './type-text.js';

export interface Replacement extends Range {
  readonly text: string;
}

export interface ToolText {
  readonly types: readonly string[];
  /** The statement that declares the typed function. */
  readonly declaration: string;
  readonly replacements: readonly Replacement[];
}

/** The comments of the code that goes. Each is given once. */
export interface Comments {
  at(path: readonly string[]): string;
  /** Those that stood above a constant of the schema. */
  ofConstants(): string;
  others(): string;
}

/** A mounted tool needs no expression, so its typed function takes the place of `registerTool`. */
export const isMounted = (plan: Plan): boolean => plan.sdk === 'mcp2' && !plan.keepsDeclaration;

export const isReadOnly = ({ hints }: Plan): boolean => hints.readOnlyHint === true;

export const isDestructive = (plan: Plan): boolean =>
  !isReadOnly(plan) && plan.hints.destructiveHint === true;

export const serverOf = ({ call }: Plan): Node =>
  (call.expression as ast.PropertyAccessExpression).expression;

/** The SDK 1 reads only zod. */
function replacedSchema({ sdk, options, schemaKey }: Plan): Node | undefined {
  return sdk === 'mcp1' ? undefined : options.get(schemaKey);
}

/** The expression for the option `description`, where a doc comment cannot stand for it. */
function describedBy({ options, description, keepsDeclaration }: Plan): Node | undefined {
  const member = options.get('description');
  if (!member || description === '') return undefined;
  // A computed description is evaluated once, so it is not repeated beside a declaration that stays.
  if (description === undefined) return keepsDeclaration ? undefined : valueOf(member);
  const fitsComment = !/\*\/|(?<!\w)@|[^\S\n]$|\r/m.test(description) && description === description.trim();
  const isLiteral = !nodesIn(valueOf(member)).some(ast.isIdentifier);
  return isLiteral && fitsComment ? undefined : valueOf(member);
}

/** The code that goes, and the parts of it that the new code has again. */
export function reachOf(plan: Plan): { removed: Range[]; carried: Range[] } {
  const schema = replacedSchema(plan);
  const typeArgument = plan.sdk === 'agents' ? plan.call.typeArguments?.[0] : undefined;
  const removed = plan.keepsDeclaration
    ? [plan.handler, schema && valueOf(schema), typeArgument]
    : [plan.call];
  const carried = [
    ...carriedParts(plan),
    ...plan.input.boundNames.values(),
    describedBy(plan),
    isMounted(plan) ? serverOf(plan) : undefined,
  ];
  const rangesOf = (nodes: (Node | undefined)[]): Range[] =>
    nodes.flatMap((node) => (node ? rangeOf(node) : []));
  return { removed: rangesOf(removed), carried: rangesOf(carried) };
}

export function toolText(plan: Plan, toolbox: string, comments: Comments, writer: Writer): ToolText {
  const { style, names } = writer;
  const words = pascalCase(plan.name);
  const hasType = takesInput(plan) || !!(plan.keepsDeclaration && replacedSchema(plan));
  const type = hasType ? names.unique(`${words}Input`) : '';
  const anyType = plan.input.hasAny ? 'any' : 'unknown';
  const constantFor = (value: unknown): string | undefined =>
    plan.input.boundNames.get(value as number)?.getText();
  const unique = (wish: string): string => names.unique(wish);
  const commentsAt = (path: readonly string[]): string => comments.at(path);
  const types = hasType
    ? typeDeclarations(type, typedShape(plan), { style, anyType, constantFor, unique, commentsAt })
    : [];
  if (hasType) types.push(comments.ofConstants() + types.pop()!);

  const args = [functionText(plan, type, writer), style.braced(optionsOf(plan, writer), LINE_WIDTH - 4)];
  const list = args.map((text) => `${style.unit}${indented(text, style.unit)},\n`).join('');
  const doc = describedBy(plan) ? '' : docComment(plan.description?.split('\n') ?? []);
  const variable = plan.keepsDeclaration && names.unique(`run${words}`);
  const head = `${comments.others()}${doc}${variable ? `const ${variable} = ` : ''}`;
  const declaration = `${head}${toolbox}.toolify(\n${list})${style.semicolon}`;
  if (variable)
    return { types, declaration, replacements: callingToolbox(plan, { toolbox, variable, type }, writer) };
  if (isMounted(plan)) return { types, declaration, replacements: [] };
  return {
    types,
    declaration,
    replacements: [{ ...rangeOf(plan.call), text: adapted(plan, toolbox, writer) }],
  };
}

/** A default that became an initializer needs no tag. */
function typedShape(plan: Plan): Shape {
  const { shape } = plan.input;
  // A schema in the SDK's own declaration sees the type, and not the function.
  const initialized = plan.keepsDeclaration && replacedSchema(plan) ? undefined : defaultedElements(plan);
  const fields = [...shape.properties!].map(([key, field]): [string, Shape] => {
    const { default: _value, ...bare } = field;
    return [key, initialized?.has(key) ? bare : field];
  });
  return { ...shape, properties: new Map(fields) };
}

function optionsOf(plan: Plan, { style, names }: Writer): string[] {
  const { hints, result } = plan;
  const constants = {
    name: plan.name,
    title: plan.title,
    permissions: [isReadOnly(plan) ? 'read' : 'write'],
    destructive: isReadOnly(plan) && hints.destructiveHint ? undefined : hints.destructiveHint,
    idempotent: hints.idempotentHint || undefined,
    openWorld: hints.openWorldHint,
  };
  const description = describedBy(plan);
  const options = Object.entries(constants)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${style.literal(value)}`);
  if (description) options.splice(1, 0, `description: ${style.textOf(description)}`);
  // A toolbox drops the fields that a result's type does not declare, and the SDKs send them.
  if (!result.isExact || isMcp(plan))
    options.push(`use: [${names.imported('toolOutput', 'toolwright')}<unknown>()]`);
  return options;
}

function adapted({ name }: Plan, toolbox: string, { project, style, names }: Writer): string {
  const tools = `${names.imported('toAiTools', 'toolwright/ai')}(${toolbox})`;
  return `${tools}${style.access(name)}${project.options.noUncheckedIndexedAccess ? '!' : ''}`;
}

/** The edits to an SDK's declaration that stays: its schema comes from the type, and its handler calls the toolbox. */
function callingToolbox(
  plan: Plan,
  { toolbox, variable, type }: Record<'toolbox' | 'variable' | 'type', string>,
  { project: { checker }, style, names }: Writer,
): Replacement[] {
  const wishes = { ai: ['options'], agents: ['runContext', 'details'], mcp1: ['extra'], mcp2: ['context'] }[
    plan.sdk
  ];
  const extras = wishes.slice(0, plan.extraCount);
  const input = plan.options.has(plan.schemaKey) ? ['input'] : [];
  // OpenAI Agents infers the type of a tool's context from such an annotation.
  const annotated = extras.map((name, at) => {
    const { type: written, questionToken } = extrasOf(plan)[at] ?? {};
    if (!written || plan.sdk !== 'agents') return name;
    return `${name}: ${style.textOf(written)}${questionToken ? ' | undefined' : ''}`;
  });
  const locals = extras[1] ? `[${extras.join(', ')}]` : extras[0];
  const args = [variable, input[0] ?? '{}', ...(locals ? [`{ locals: ${locals} }`] : [])];
  const handler = `(${[...input, ...annotated].join(', ')}) => ${toolbox}.call(${args.join(', ')})`;

  const setting = (member: Node, key: string, text: string): Replacement =>
    ast.isPropertyAssignment(member)
      ? { ...rangeOf(member.initializer), text }
      : { ...rangeOf(member), text: `${key}: ${text}` };
  const replacements = [
    isMcp(plan)
      ? { ...rangeOf(plan.call.arguments[2]!), text: handler }
      : setting(plan.options.get('execute')!, 'execute', handler),
  ];
  const schema = replacedSchema(plan);
  if (schema)
    replacements.push(
      setting(schema, plan.schemaKey, `${names.imported('schema', 'toolwright')}<${type}>()`),
    );
  // The SDK 2's types take bare fields as the output only beside bare fields as the input.
  const output = plan.sdk === 'mcp2' && schema && plan.options.get('outputSchema');
  if (output && !checker.getPropertyOfType(checker.getTypeAtLocation(valueOf(output)), '~standard')) {
    const text = `${names.imported('z', 'zod')}.object(${style.textOf(valueOf(output))})`;
    replacements.push(setting(output, 'outputSchema', text));
  }
  const typeArgument = plan.sdk === 'agents' && plan.call.typeArguments?.[0];
  if (typeArgument)
    replacements.push({
      ...rangeOf(typeArgument),
      text: `${names.imported('Schema', 'toolwright', 'type')}<${type}>`,
    });
  return replacements;
}
