// Whether Toolwright's adapter can take the place of a tool's declaration, with nothing that uses the tool noticing.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { listed } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import type { Project } from './project.js';
import { isInline, type Result } from './results.js';
import { ancestorsOf, type Parts, sdkOf, type Site } from './sites.js';
import type { Input } from './zod-input.js';

interface Tool extends Site, Parts {
  readonly name: string;
  readonly host: Node;
  readonly description: string | undefined;
  readonly input: Input;
  readonly result: Result;
  readonly hints: object;
  readonly extraCount: number;
}

/** The options whose meaning an adapter has too. */
const ADAPTED: Readonly<Record<'ai' | 'mcp2', readonly string[]>> = {
  ai: ['description', 'title', 'inputSchema', 'execute'],
  mcp2: ['title', 'description', 'inputSchema', 'annotations'],
};

/** What the AI SDK gives `execute` that a `ToolContext` has too. */
export const CONTEXT_NAMES: Readonly<Record<string, string>> = {
  abortSignal: 'signal',
  toolCallId: 'callId',
};

/** Words by which code relies on the types of the AI SDK's own tools, or on its own approvals. */
const RELIANCE =
  /\b(?:Infer(?:UITools?|AgentUIMessage|Tool(?:In|Out)put)|(?:Typed|Static)Tool(?:Call|Result)|toolApproval)\b|(?<=\.\.\.[\w.]+,\s*)needsApproval/;

const TOOL_MEMBERS = /^(?:execute|inputSchema)$/;

/** `given` is the tool's name as the user wrote it. */
export function whyNoAdapter(
  plan: Tool,
  given: string | undefined,
  projectNeeds: string | undefined,
): string | undefined {
  const { sdk, options, handler, result, call, file } = plan;
  if (sdk === 'mcp1')
    return 'the MCP SDK 1 takes only zod, so the schema stays beside the type, and a change must be made in both';
  if (sdk === 'agents')
    return "OpenAI Agents hides an error's message from the model, and `toAgentsTools` would not";
  if (options.has('needsApproval')) return 'the SDK goes on asking for approval, which then needs no store';
  const other = [...options.keys()].find((key) => !ADAPTED[sdk].includes(key));
  if (other) return `it has \`${other}\``;
  if (plan.input.shape.description) return 'its input as a whole has a description';
  if (options.has('description') && plan.description === undefined && isConditional(plan))
    return 'its description is computed only under a condition';
  if (plan.extraCount > 0 && !(sdk === 'ai' && readsOnlyContext(handler)))
    return "its function takes the SDK's own context";
  if (sdk === 'mcp2') {
    if (given !== plan.name) return 'its name is not one that every provider takes';
    if (call.parent !== plan.host || !ast.isExpressionStatement(plan.host))
      return 'the result of `registerTool` may be used';
    if (result.keys.has('inputRequests')) return 'it may ask the client for input';
    const hint = Object.keys(plan.hints).find((key) => !key.endsWith('Hint'));
    return hint && `it has the annotation \`${hint}\``;
  }
  if (!/from\s*['"]ai['"]/.test(file.text)) return 'the adapter needs the package `ai`';
  if (result.mayBeNothing) return 'it may return nothing, which an adapter would put into words';
  if (result.keys.has('content')) return 'its result may be taken for content parts';
  if (result.hasDate) return 'its result has a `Date`, which an adapter gives the host as text';
  return projectNeeds;
}

/** Whether the statement around the tool may run without declaring it. */
function isConditional({ call, host }: Tool): boolean {
  const outers = ancestorsOf(call);
  return outers
    .slice(0, outers.indexOf(host) + 1)
    .some(
      (outer) =>
        ast.isConditionalExpression(outer) || ast.isBinaryExpression(outer) || ast.isIfStatement(outer),
    );
}

function readsOnlyContext(handler: Node): boolean {
  const pattern = isInline(handler) && handler.parameters[1]?.name;
  if (!pattern || !ast.isObjectBindingPattern(pattern)) return false;
  return listed(pattern.elements).every(
    (one) => !one.dotDotDotToken && Object.hasOwn(CONTEXT_NAMES, (one.propertyName ?? one.name!).getText()),
  );
}

/** Why no AI SDK tool may become an adapter's anywhere in the project. */
export function projectNeedsOf(project: Project): string | undefined {
  for (const file of project.files) {
    const [word] = RELIANCE.exec(file.text) ?? [];
    if (word) return `the project uses \`${word}\`, which relies on the SDK's own tools`;
    const used = nodesIn(file)
      .filter(ast.isPropertyAccessExpression)
      .filter(({ name }) => TOOL_MEMBERS.test(name.text))
      .find(({ name }) => sdkOf(project.declarationOf(name)) === 'ai');
    if (used) return `the project uses a tool's \`${used.name.text}\` itself`;
  }
  return undefined;
}
