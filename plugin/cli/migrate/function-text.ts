// A tool's handler as a typed function: the user's body under a new signature.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { listed, literalValue } from '../../../transformer/project/syntax.js';
import { CONTEXT_NAMES } from './adapters.js';
import type { Names } from './names.js';
import type { Plan } from './plan.js';
import { packageOf, type Project } from './project.js';
import { type InlineFunction, isInline } from './results.js';
import { partsIn } from './shape.js';
import { isMcp } from './sites.js';
import { indented, LINE_WIDTH, type Style } from './style.js';

export interface Writer {
  readonly project: Project;
  readonly style: Style;
  readonly names: Names;
}

interface Signature {
  readonly parameters: string[];
  /** Statements that give the body the names that its own parameters gave it. */
  readonly prologue: string[];
}

const hasInput = ({ options, schemaKey }: Plan): boolean => options.has(schemaKey);

/** Whether the function needs a type for its input. */
export function takesInput(plan: Plan): boolean {
  const { properties, rest } = plan.input.shape;
  return properties!.size > 0 || !!rest || plan.readsInput;
}

/** The parameters that come after the input, as far as they are read. */
export function extrasOf(plan: Plan): ast.ParameterDeclaration[] {
  const first = hasInput(plan) ? 1 : 0;
  return isInline(plan.handler) ? listed(plan.handler.parameters).slice(first, first + plan.extraCount) : [];
}

/** The parts of the handler that are carried over as they are. */
export function carriedParts(plan: Plan): Node[] {
  const { handler } = plan;
  if (!isInline(handler)) return [handler];
  const first = plan.readsInput ? handler.parameters[0]?.name : undefined;
  const extras = plan.keepsDeclaration ? extrasOf(plan) : [];
  return [first, ...extras, handler.type, handler.body].filter((part) => part !== undefined);
}

const keyOf = (element: ast.BindingElement): string =>
  String(literalValue(element.propertyName ?? element) ?? (element.propertyName ?? element.name!).getText());

/** The elements of the first parameter, if zod's defaults can become their initializers. */
export function defaultedElements({ handler, input }: Plan): Map<string, ast.BindingElement> | undefined {
  const pattern = isInline(handler) ? handler.parameters[0]?.name : undefined;
  if (!pattern || !ast.isObjectBindingPattern(pattern)) return undefined;
  const elements = listed(pattern.elements);
  const isOptional = (key: string): boolean =>
    !input.shape.required!.includes(key) && !input.defaults.has(key);
  // An initializer makes its field optional, and a rest element would miss the defaults of the fields in it.
  const fits = elements.every((one) =>
    one.dotDotDotToken ? input.defaults.size === 0 : !one.initializer || isOptional(keyOf(one)),
  );
  if (!fits || (input.shape.rest && input.defaults.size > 0)) return undefined;
  return new Map(elements.filter((one) => input.defaults.has(keyOf(one))).map((one) => [keyOf(one), one]));
}

export function functionText(plan: Plan, type: string, writer: Writer): string {
  const { handler } = plan;
  const { style, names } = writer;
  if (!isInline(handler)) {
    const input = names.local('input');
    const context = names.local('context');
    const callee = style.textOf(handler);
    const first = hasInput(plan) ? 1 : 0;
    const extras = Array.from({ length: plan.extraCount }, (_, at) =>
      plan.extraCount === 1
        ? `${context}.locals as Parameters<typeof ${callee}>[${first}]`
        : `(${context}.locals as unknown[])[${at}] as Parameters<typeof ${callee}>[${first + at}]`,
    );
    const parameters = [
      ...(takesInput(plan) ? [`${plan.readsInput ? `{ ...${input} }` : '{}'}: ${type}`] : []),
      ...(extras[0] ? [`${context}: ${names.imported('ToolContext', 'toolwright', 'type')}`] : []),
    ];
    const args = [...(plan.readsInput ? [withDefaults(plan, input, style)] : []), ...extras];
    return `(${parameters.join(', ')}) => ${callee}(${args.join(', ')})`;
  }

  const signature: Signature = { parameters: [], prologue: [] };
  if (takesInput(plan)) addInput(signature, plan, handler, type, writer);
  if (plan.extraCount > 0) addContext(signature, plan, writer);
  const isAsync = handler.modifiers?.some(({ kind }) => kind === ast.SyntaxKind.AsyncKeyword);
  const returns = handler.type ? style.textOf(handler.type) : returnTypeOf(plan, !!isAsync, names);
  const head = `${isAsync ? 'async ' : ''}(${signature.parameters.join(', ')})${returns && `: ${returns}`}`;
  return `${head} =>${bodyOf(handler, signature.prologue, style)}`;
}

function addInput(
  signature: Signature,
  plan: Plan,
  handler: InlineFunction,
  type: string,
  writer: Writer,
): void {
  const { style, names } = writer;
  const { defaults } = plan.input;
  const name = plan.readsInput ? handler.parameters[0]?.name : undefined;
  const elements = defaultedElements(plan);
  let pattern = '{}';
  if (name && elements) {
    const base = style.indentAt(handler.getStart());
    let from = name.getStart();
    pattern = '';
    for (const [key, { end }] of elements) {
      pattern += `${style.lifted(from, end, base)} = ${style.literal(defaults.get(key))}`;
      from = end;
    }
    pattern += style.lifted(from, name.end, base);
  } else if (name && ast.isIdentifier(name) && defaults.size === 0) {
    // Only a destructured parameter is flattened into the tool's input.
    pattern = `{ ...${name.text} }`;
  } else if (name) {
    const given = names.local('given');
    pattern = `{ ...${given} }`;
    signature.prologue.push(`const ${style.textOf(name)} = ${withDefaults(plan, given, style)}`);
  }
  signature.parameters.push(`${pattern}: ${type}`);
}

function withDefaults({ input: { defaults, shape } }: Plan, given: string, style: Style): string {
  const filled = [...defaults].map(([key, value]) => {
    const [read, fallback] = [given + style.access(key), style.literal(value)];
    const mayBeNull = partsIn(shape.properties!.get(key)!).some(
      (part) => part.value === null || part.kind === 'any',
    );
    return `${style.key(key)}: ${mayBeNull ? `${read} === undefined ? ${fallback} : ${read}` : `${read} ?? ${fallback}`}`;
  });
  return filled[0] ? style.braced([`...${given}`, ...filled], LINE_WIDTH - 20) : given;
}

/** An adapter gives a `ToolContext`. The SDK's own declaration passes its arguments on as `locals`. */
function addContext(signature: Signature, plan: Plan, writer: Writer): void {
  const { style, names } = writer;
  const contextType = names.imported('ToolContext', 'toolwright', 'type');
  const extras = extrasOf(plan);
  if (!plan.keepsDeclaration) {
    const elements = listed((extras[0]!.name as ast.ObjectBindingPattern).elements).map((element) => {
      const [key, local] = [CONTEXT_NAMES[keyOf(element)]!, element.name!.getText()];
      return key === local ? key : `${key}: ${local}`;
    });
    signature.parameters.push(`{ ${elements.join(', ')} }: ${contextType}`);
    return;
  }
  const context = names.local('context');
  const listOf = (items: string[]): string => (items.length > 1 ? `[${items.join(', ')}]` : items[0]!);
  const types = extras.map((extra, at) =>
    extra.type
      ? style.textOf(extra.type) + (extra.questionToken ? ' | undefined' : '')
      : sdkTypeOf(plan, at, writer),
  );
  signature.parameters.push(`${context}: ${contextType}`);
  signature.prologue.push(
    `const ${listOf(extras.map(({ name }) => style.textOf(name)))} = ${context}.locals as ${listOf(types)}`,
  );
}

/** The type of an argument that the SDK passes after the input. */
function sdkTypeOf(plan: Plan, at: number, { project: { checker }, style, names }: Writer): string {
  const type = (name: string, module: string): string => names.imported(name, module, 'type');
  if (plan.sdk === 'mcp2') return type('ServerContext', '@modelcontextprotocol/server');
  if (plan.sdk === 'mcp1') {
    const args = ['ServerRequest', 'ServerNotification'].map((name) =>
      type(name, '@modelcontextprotocol/sdk/types.js'),
    );
    return `${type('RequestHandlerExtra', '@modelcontextprotocol/sdk/shared/protocol.js')}<${args.join(', ')}>`;
  }
  const module = sdkModuleOf(plan);
  if (plan.sdk === 'agents') {
    if (at > 0) return `Parameters<${type('FunctionTool', module)}[${style.literal('invoke')}]>[2]`;
    const given = plan.call.typeArguments?.[1];
    return `${type('RunContext', module)}${given ? `<${style.textOf(given)}>` : ''} | undefined`;
  }
  const options = type('ToolExecutionOptions', module);
  if (packageOf(plan.sdkPath)!.version[0] === 4) return options;
  const declared = plan.options.has('contextSchema') && checker.getTypeAtLocation(extrasOf(plan)[0]!);
  const context = declared && checker.getTypeOfPropertyOfType(declared, 'context');
  return `${options}<${context ? checker.typeToString(context) : 'unknown'}>`;
}

/** The package that the file takes `tool` from. */
function sdkModuleOf({ file, sdk }: Plan): string {
  const known = sdk === 'ai' ? /^(?:ai|@ai-sdk\/provider-utils)$/ : /^@openai\/agents(?:-core)?$/;
  const modules = file.statements
    .filter(ast.isImportDeclaration)
    .map((one) => String(literalValue(one.moduleSpecifier)));
  return modules.find((module) => known.test(module)) ?? (sdk === 'ai' ? 'ai' : '@openai/agents');
}

/** `registerTool` gave the function its return type, without which `type: 'text'` is only a string. */
function returnTypeOf(plan: Plan, isAsync: boolean, names: Names): string {
  if (!isMcp(plan)) return '';
  const module = plan.sdk === 'mcp1' ? '@modelcontextprotocol/sdk/types.js' : '@modelcontextprotocol/server';
  const result = names.imported('CallToolResult', module, 'type');
  if (isAsync) return `Promise<${result}>`;
  return plan.result.isPromised ? `${result} | Promise<${result}>` : result;
}

/** With the space or line break that stands before it. */
function bodyOf(handler: InlineFunction, prologue: readonly string[], style: Style): string {
  const body = handler.body!;
  const base = style.indentAt(handler.getStart());
  const statements = prologue
    .map((line) => `\n${style.unit}${indented(line, style.unit)}${style.semicolon}`)
    .join('');
  if (ast.isBlock(body)) return ` {${statements}${style.lifted(body.getStart() + 1, body.end, base)}`;
  const expression = style.textOf(body);
  const returned = isPlainlyParenthesized(body, style) ? style.textOf(body.expression) : expression;
  if (statements)
    return ` {${statements}\n${style.unit}return ${indented(returned, style.unit)}${style.semicolon}\n}`;
  return style.opensLine(body.getStart())
    ? `\n${style.unit}${indented(expression, style.unit)}`
    : ` ${style.lifted(body.getStart(), body.end, base)}`;
}

/** The `({ … })` of an arrow function, whose parentheses a `return` does not need. */
export function isPlainlyParenthesized(body: Node, style: Style): body is ast.ParenthesizedExpression {
  return ast.isParenthesizedExpression(body) && /^\(\{[^]*\}\)$/.test(style.textOf(body));
}
