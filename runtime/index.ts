export type { StopReason, Usage } from './agent-events.js';
export { Agent } from './agent/agent.js';
export type { Prompt } from './agent/input.js';
export { ModelError } from './agent/reply.js';
export type { LanguageModel } from './agent/model/protocol.js';
export type {
  AgentOptions,
  InvokeOptions,
  Reply,
  StepChanges,
  StepInfo,
  StreamEvent,
} from './agent/options.js';
export { Swarm } from './agent/swarm.js';
export type { MemberOptions, SwarmOptions } from './agent/swarm.js';
export { customize, type CustomizeOptions } from './customize.js';
export { PermissionError, ToolError, ToolValidationError } from './errors.js';
export type { CallError, ErrorCode } from './errors.js';
export type {
  ApprovalAnswer,
  CallOutcome,
  CallRequest,
  HookPayload,
  Interrupt,
  InterruptHandler,
  Invocation,
  Middleware,
  Outcome,
  Progress,
  ResumeOptions,
  RunOptions,
  Settlement,
  ToolContext,
  ToolEvent,
  ToolHook,
} from './host.js';
export type { Manifest, ManifestTool } from './manifest.js';
export type { JsonForm, Tool, ToolifyOptions } from './marker-types.js';
export {
  dependsOnAgent,
  dependsOnAwaitFor,
  dependsOnInterrupt,
  dependsOnPrivateData,
  dependsOnReevaluate,
  dependsOnTool,
  dryRunCapable,
  precondition,
  requiresProducerReference,
  schema,
  toolify,
  toolOutput,
  toolset,
} from './markers.js';
export type { Offer, RunHistory } from './run/index.js';
export type { Schema } from './schema/standard.js';
export { memoryStore } from './stores/memory.js';
export type { Store, StoredRun, WaitingFilter, WaitingRun } from './stores/store.js';
export { Toolbox } from './toolbox.js';
export type { ToolboxOptions } from './toolbox-options.js';
export { DryRunOutcome } from './tool/dry-run.js';
export type { DryRunPlan } from './tool/dry-run.js';
export { PermissionFlag } from './tool/permission-flag.js';
export { PermissionSet, requirePermissions } from './tool/permissions.js';
export type { Permissions } from './tool/permissions.js';
export { AuthMode, ProviderCapability, ProviderMetadata } from './tool/provider-metadata.js';
