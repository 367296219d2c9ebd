// Finds the calls that declare tools, and takes each apart.

import {
  type CallExpression,
  isCallExpression,
  isIdentifier,
  isImportDeclaration,
  isImportSpecifier,
  isMethodDeclaration,
  isObjectLiteralExpression,
  isPropertyAccessExpression,
  isPropertyAssignment,
  isShorthandPropertyAssignment,
  isVariableDeclaration,
  type Node,
  NodeFlags,
  type ObjectLiteralExpression,
  type SourceFile,
} from 'typescript/ast';
import { listed, literalValue, nameOf, unwrap } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import { packageOf, type Project } from './project.js';
import { quoted, Reason } from './reason.js';

export type Sdk = 'ai' | 'agents' | 'mcp1' | 'mcp2';

export interface Site {
  readonly call: CallExpression;
  readonly file: SourceFile;
  readonly sdk: Sdk;
  /** The file that declares the SDK's function. */
  readonly sdkPath: string;
  /** The tool's name, as far as it shows without evaluating anything. */
  readonly label: string;
}

export interface Parts {
  readonly config: ObjectLiteralExpression;
  /** The members of `config`. */
  readonly options: ReadonlyMap<string, Node>;
  readonly schemaKey: string;
  readonly handler: Node;
}

const SDKS: Readonly<Record<string, Sdk>> = {
  ai: 'ai',
  '@ai-sdk/provider-utils': 'ai',
  '@openai/agents-core': 'agents',
  '@modelcontextprotocol/sdk': 'mcp1',
  '@modelcontextprotocol/server': 'mcp2',
};

export const isMcp = ({ sdk }: Pick<Site, 'sdk'>): boolean => sdk === 'mcp1' || sdk === 'mcp2';

export function sitesIn(project: Project, file: SourceFile): Site[] {
  const nodes = nodesIn(file);
  const imports = nodes
    .filter(isImportSpecifier)
    .filter((one) => (one.propertyName ?? one.name).text === 'tool');
  const names = new Set(['tool', 'registerTool', ...imports.map(({ name }) => name.text)]);
  return nodes
    .filter(isCallExpression)
    .sort((a, b) => a.pos - b.pos)
    .flatMap((call) => {
      const callee = calleeOf(call);
      const declaration = isIdentifier(callee) && names.has(callee.text) && project.declarationOf(callee);
      const sdk = declaration && sdkOf(declaration);
      if (!sdk || !call.arguments[0]) return [];
      return {
        call,
        file,
        sdk,
        sdkPath: declaration.getSourceFile().fileName,
        label: labelOf(project, call, sdk),
      };
    });
}

export function sdkOf(declaration: Node | undefined): Sdk | undefined {
  return declaration && SDKS[packageOf(declaration.getSourceFile().fileName)?.name ?? ''];
}

/** The name that is called: `tool` of `tool()` and of `ai.tool()`. */
export function calleeOf({ expression }: CallExpression): Node {
  return isPropertyAccessExpression(expression) ? expression.name : expression;
}

function labelOf(project: Project, call: CallExpression, sdk: Sdk): string {
  const first = followed(project, call.arguments[0]!);
  const member = isObjectLiteralExpression(first) && first.properties.find((one) => nameOf(one) === 'name');
  const given = isMcp({ sdk }) ? first : member && followed(project, valueOf(member));
  const name = given && literalValue(given);
  if (typeof name === 'string') return name;
  // The AI SDK takes the name from a key, which is usually that of the property, variable or factory around the call.
  const outer = ancestorsOf(call).map(nameOf).find(Boolean) ?? 'tool';
  return outer.replace(
    /^(?:create|make|build)([A-Z])(\w*)Tool$/,
    (_, first: string, rest: string) => first.toLowerCase() + rest,
  );
}

export function partsOf(project: Project, site: Site): Parts {
  const args = listed(site.call.arguments);
  if (isMcp(site) && calleeOf(site.call).getText() === 'tool')
    throw new Reason('it is declared with the deprecated `server.tool`; write it with `registerTool` first');
  const written = args[isMcp(site) ? 1 : 0] ?? site.call;
  const config = followed(project, written);
  if (!isObjectLiteralExpression(config) || config.getSourceFile() !== site.file)
    throw new Reason(
      `its options, ${quoted(written.getText())}, are not an object that is written in this file`,
    );
  const options = new Map<string, Node>();
  for (const member of listed(config.properties)) {
    const isPlain =
      isPropertyAssignment(member) || isShorthandPropertyAssignment(member) || isMethodDeclaration(member);
    if (!isPlain || nameOf(member) === undefined)
      throw new Reason(`its options depend on ${quoted(member.getText())}`);
    options.set(nameOf(member)!, member);
  }
  const execute = options.get('execute');
  const handler = isMcp(site) ? args[2] : execute && valueOf(execute);
  if (!handler) throw new Reason('it has no `execute`, so there is no function to type');
  const schemaKey = site.sdk === 'agents' ? 'parameters' : 'inputSchema';
  return { config, options, schemaKey, handler: unwrap(handler) };
}

/** What a member of an object literal stands for. A method is its own value. */
export function valueOf(member: Node): Node {
  if (isPropertyAssignment(member)) return member.initializer;
  return isShorthandPropertyAssignment(member) ? member.name : member;
}

/** The initializer of a declaration, if that is a `const` with a plain name. */
export function constantOf(declaration: Node | undefined): Node | undefined {
  const isConstant =
    declaration &&
    isVariableDeclaration(declaration) &&
    isIdentifier(declaration.name) &&
    (declaration.parent.flags & NodeFlags.BlockScoped) === NodeFlags.Const;
  return isConstant ? declaration.initializer : undefined;
}

/** The expression, or the initializer of the constant that it names. */
export function followed(project: Project, expression: Node): Node {
  const node = unwrap(expression);
  const initializer = isIdentifier(node) && constantOf(project.declarationOf(node));
  return initializer ? unwrap(initializer) : node;
}

/** From the parent outwards, without the file. */
export function ancestorsOf(node: Node): Node[] {
  const ancestors = [];
  for (let outer = node.parent; outer.parent; outer = outer.parent) ancestors.push(outer);
  return ancestors;
}

/** An SDK that the file imports, and that is not there. Its tools would go unseen. */
export function unresolvedSdkIn(project: Project, file: SourceFile): string | undefined {
  return file.statements
    .filter(isImportDeclaration)
    .map(({ moduleSpecifier }) => moduleSpecifier)
    .filter((specifier) =>
      /^(?:ai|@openai\/agents|@modelcontextprotocol\/(?:server|sdk\/server\/mcp\.js))$/.test(
        String(literalValue(specifier)),
      ),
    )
    .find((specifier) => !project.checker.getSymbolAtLocation(specifier))
    ?.getText();
}
