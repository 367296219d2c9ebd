// Decides what becomes of one tool: all that can be known before the new code is compiled.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { SignatureKind, TypeFlags } from 'typescript/sync';
import { type Fields, isObject } from '../../../runtime/schema/kinds.js';
import { listed, nameOf } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import { whyNoAdapter } from './adapters.js';
import { Evaluator } from './evaluate.js';
import { packageOf, type Project } from './project.js';
import { quoted, Reason } from './reason.js';
import { isInline, type Result, resultOf } from './results.js';
import { ancestorsOf, calleeOf, followed, isMcp, type Parts, partsOf, type Site, valueOf } from './sites.js';
import { type Input, inputOf } from './zod-input.js';

export interface Plan extends Site, Parts {
  readonly name: string;
  readonly input: Input;
  readonly result: Result;
  /** The statement before which the typed function is declared, or the arrow function whose body gets it. */
  readonly host: Node;
  /** The value of the description, where that is a constant. */
  readonly description: string | undefined;
  readonly title: string | undefined;
  /** MCP's annotations. */
  readonly hints: Fields;
  readonly readsInput: boolean;
  /** How many arguments after the input the handler reads. */
  readonly extraCount: number;
  /** The constants that the name, the options and the schema were read from. */
  readonly declarations: readonly Node[];
  /**
   * Why the SDK's own declaration has to stay, and call the typed function through the toolbox. Without a reason, it is
   * replaced by Toolwright's adapter.
   */
  keepsDeclaration: string | undefined;
}

const DECLARING = /^(?:tool|registerTool|toolify)$/;

/** Options that are given the parsed input. */
const INPUT_READERS = ['needsApproval', 'toModelOutput', 'onInputAvailable'];

/** Whether an earlier run wrote this call. */
export function isMigrated(project: Project, { call }: Site): boolean {
  const isToolify = (node: Node): boolean =>
    ast.isCallExpression(node) && calleeOf(node).getText() === 'toolify';
  return (
    call.getSourceFile().text.includes('toolify') &&
    nodesIn(call)
      .filter(ast.isCallExpression)
      .some(
        (one) =>
          calleeOf(one).getText() === 'call' &&
          one.arguments[0] &&
          isToolify(followed(project, one.arguments[0])),
      )
  );
}

/** Throws the `Reason` if the tool has to stay as it is. `projectNeeds` is what `projectNeedsOf` gives. */
export async function planOf(project: Project, site: Site, projectNeeds: string | undefined): Promise<Plan> {
  checkVersion(site);
  if (
    ancestorsOf(site.call).some(
      (outer) => ast.isCallExpression(outer) && DECLARING.test(calleeOf(outer).getText()),
    )
  )
    throw new Reason('it is declared inside another tool');
  const parts = partsOf(project, site);
  const { options, schemaKey, handler } = parts;
  const schema = options.get(schemaKey);
  if (!schema && !isMcp(site)) throw new Reason(`it has no \`${schemaKey}\``);
  const input = await inputOf(project, site, schema && valueOf(schema));
  const result = resultOf(project.checker, handler);
  checkHandler(project, site, parts, input, result);

  const evaluator = new Evaluator(project, site.file);
  const constant = (node: Node | undefined): unknown => {
    try {
      return node && evaluator.evaluate(valueOf(node));
    } catch {
      return undefined;
    }
  };
  const text = (node: Node | undefined): string | undefined => {
    const value = constant(node);
    return typeof value === 'string' ? value : undefined;
  };
  const given =
    site.sdk === 'ai' ? site.label : text(isMcp(site) ? site.call.arguments[0] : options.get('name'));
  const hints = constant(options.get('annotations'));
  const areRead = parametersRead(project, handler);
  const plan: Plan = {
    ...site,
    ...parts,
    // OpenAI Agents rewrites every other character in a name, hyphens too.
    name: (given ?? site.label).replace(site.sdk === 'agents' ? /\W/g : /[^\w-]/g, '_').slice(0, 64),
    input,
    result,
    host: hostOf(site.call),
    description: callsNothing(project, options.get('description'))
      ? text(options.get('description'))
      : undefined,
    title: text(options.get('title')),
    hints: isObject(hints) ? hints : {},
    readsInput: !!schema && !!areRead[0],
    extraCount: Math.max(0, areRead.lastIndexOf(true) + 1 - (schema ? 1 : 0)),
    declarations: [...input.declarations, ...evaluator.declarations.keys(), parts.config.parent],
    keepsDeclaration: undefined,
  };
  const known = { name: given, title: plan.title, annotations: hints };
  const [computed] =
    Object.entries(known).find(([key, value]) => options.has(key) && value === undefined) ?? [];
  plan.keepsDeclaration =
    whyNoAdapter(plan, given, projectNeeds) ?? (computed && `its \`${computed}\` is not a constant`);
  return plan;
}

/** The build takes literals, templates and constants as an option of `toolify`, but no call. */
function callsNothing(project: Project, member: Node | undefined): boolean {
  return !!member && !nodesIn(followed(project, valueOf(member))).some(ast.isCallExpression);
}

function checkVersion({ sdk, sdkPath }: Site): void {
  const { name, version } = packageOf(sdkPath)!;
  const [major = 0, minor = 0] = version;
  if (sdk === 'ai' && major < (name === 'ai' ? 6 : 4))
    throw new Reason('Toolwright needs the AI SDK 6 or later');
  if (sdk === 'agents' && major === 0 && minor < 20)
    throw new Reason('Toolwright needs OpenAI Agents 0.20 or later');
}

function checkHandler(
  project: Project,
  site: Site,
  { handler, options, config }: Parts,
  input: Input,
  result: Result,
): void {
  if (result.oddClass?.startsWith('Async'))
    throw new Reason('it streams results, and a toolbox gives only the last');
  if (result.oddClass)
    throw new Reason(`its result holds a \`${result.oddClass}\`, which a toolbox sends differently`);
  if (options.has('errorFunction'))
    throw new Reason('its `errorFunction` would get a `ToolError` in place of the error that was thrown');
  const reader = INPUT_READERS.find(
    (key) => options.has(key) && seesInput(project, key, valueOf(options.get(key)!)),
  );
  if (reader && input.defaults.size > 0)
    throw new Reason(`its \`${reader}\` would not see the schema's defaults`);
  const shared = ast.isVariableDeclaration(config.parent) && site.sdk !== 'mcp1' && config.parent;
  if (shared && (mentionsOf(site.file, nameOf(shared)!).length > 2 || isExported(shared)))
    throw new Reason(`its options, \`${nameOf(shared)}\`, are used elsewhere too`);

  if (!isInline(handler)) {
    if (ast.isIdentifier(handler) || ast.isPropertyAccessExpression(handler)) return;
    throw new Reason(`its function is made by ${quoted(handler.getText())}`);
  }
  const nodes = nodesIn(handler);
  const ownsThis = !ast.isArrowFunction(handler);
  if (
    ownsThis &&
    nodes.some(
      (node) =>
        node.kind === ast.SyntaxKind.ThisKeyword || (ast.isIdentifier(node) && node.text === 'arguments'),
    )
  )
    throw new Reason('its function uses `this` or `arguments`');
  if (handler.typeParameters || listed(handler.parameters).some(({ dotDotDotToken }) => dotDotDotToken))
    throw new Reason('its function is generic, or has a rest parameter');
  const first = handler.body && ast.isBlock(handler.body) && handler.body.statements[0];
  if (first && ast.isExpressionStatement(first) && ast.isStringLiteral(first.expression))
    throw new Reason(`its function has the directive ${first.expression.getText()}`);
  const thrown = nodes.filter(ast.isNewExpression).map(({ expression }) => expression.getText());
  const special =
    isMcp(site) && thrown.find((name) => /(?:Mcp|Protocol|UrlElicitationRequired)Error$/.test(name));
  if (special)
    throw new Reason(`it throws \`${special}\`, which a toolbox would turn into an ordinary failure`);
}

function seesInput(project: Project, option: string, node: Node): boolean {
  const value = ast.isIdentifier(node) ? followed(project, node) : node;
  const declared = ast.isIdentifier(value) ? project.declarationOf(value) : value;
  const isFunction = declared && (isInline(declared) || ast.isFunctionDeclaration(declared));
  const first = isFunction ? declared.parameters[0]?.name : undefined;
  // These two are given the input as one member of their argument.
  if (option !== 'needsApproval' && first && ast.isObjectBindingPattern(first))
    return /\binput\b|\.\.\./.test(first.getText());
  const type = project.checker.getTypeAtLocation(node);
  return !(type.isUnionType() ? type.getTypes() : [type]).every(
    ({ flags }) => flags & (TypeFlags.BooleanLike | TypeFlags.Undefined),
  );
}

/** For each parameter, whether the function reads it. One that it only declares need not be passed. */
function parametersRead({ checker }: Project, handler: Node): boolean[] {
  if (!isInline(handler)) {
    const [signature] = checker.getSignaturesOfType(checker.getTypeAtLocation(handler), SignatureKind.Call);
    return signature?.getParameters().map(() => true) ?? [true];
  }
  const isRead = ({ name }: ast.ParameterDeclaration): boolean =>
    !ast.isIdentifier(name) || mentionsOf(handler, name.text).length > 1;
  return listed(handler.parameters).map(isRead);
}

function hostOf(call: Node): Node {
  let inner = call;
  for (const outer of [...ancestorsOf(call), call.getSourceFile()]) {
    if (ast.isBlock(outer) || ast.isSourceFile(outer) || ast.isModuleBlock(outer)) return inner;
    if (ast.isArrowFunction(outer) && outer.body === inner) return outer;
    // Code in these places runs at another time, or sees other names, than the statement around them.
    if (/Class|Parameter|^For|^While|^Do|Case|Default/.test(ast.SyntaxKind[outer.kind])) break;
    inner = outer;
  }
  throw new Reason('there is no place beside it to declare a function; move it into a block');
}

export function mentionsOf(root: Node, name: string): Node[] {
  return nodesIn(root).filter((node) => ast.isIdentifier(node) && node.text === name);
}

export function isExported(declaration: Node): boolean {
  const statement = ast.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
  return /^export\b/.test(statement.getText());
}
