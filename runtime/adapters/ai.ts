import { jsonSchema, type JSONSchema7, type Tool, type ToolSet } from 'ai';
import { engineOf, type Toolbox } from '../toolbox.js';
import { AiSteps } from './frameworks/ai-steps.js';
import { ApprovalFlow } from './frameworks/approval-flow.js';
import { offeredTools } from './frameworks/offer.js';
import type { FrameworkOptions } from './frameworks/options.js';

export type { FrameworkOptions };

/**
 * The granted tools of `box`, for the AI SDK's `generateText`, `streamText` and agents. They share one
 * invocation, so make a set for each conversation. A destructive call becomes a tool approval request.
 */
export function toAiTools(box: Toolbox, options: FrameworkOptions = {}): ToolSet {
  const engine = engineOf(box);
  const flow = new ApprovalFlow(engine, options);
  const steps = new AiSteps(flow, engine);
  const tools = offeredTools(engine, options).map(
    ({ name, description, inputSchema, strict }): [string, Tool] => [
      name,
      {
        description,
        strict,
        // Without a validator the SDK passes the arguments on as they are, for the toolbox to repair and check.
        inputSchema: jsonSchema(inputSchema as JSONSchema7),
        onInputAvailable: ({ toolCallId: id, input: args, abortSignal: signal, messages }) =>
          steps.announce({ id, tool: name, args, signal }, messages),
        ...(flow.isGated(name) && {
          needsApproval: (args, { toolCallId: id, messages }) =>
            steps.needsApproval({ id, tool: name, args }, messages),
        }),
        async execute(args, { toolCallId: id, abortSignal: signal, messages }) {
          const reply = await steps.execute({ id, tool: name, args, signal }, messages);
          if (reply.error) throw reply.error;
          return reply.value;
        },
      },
    ],
  );
  return Object.fromEntries(tools);
}
