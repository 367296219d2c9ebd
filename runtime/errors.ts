import type { PermissionName } from './manifest.js';

/** Why a call did not succeed. */
export type ErrorCode =
  | 'unknown_tool'
  | 'invalid_arguments'
  | 'invalid_output'
  | 'limit_exceeded'
  | 'permission_denied'
  | 'approval_denied'
  | 'dependency_missing'
  | 'dependency_ambiguous'
  | 'dependency_failed'
  | 'dependency_stale'
  | 'await_pending'
  | 'reevaluate_required'
  | 'invalid_reference'
  | 'precondition_failed'
  | 'private_data_missing'
  | 'invalid_answer'
  | 'dry_run_unsupported'
  | 'tool_failed'
  | 'timeout'
  | 'aborted'
  | 'outcome_unknown';

/** A call's failure as plain data. The message tells a model what to do next. */
export interface CallError {
  readonly code: ErrorCode;
  readonly message: string;
  /** Whether the planner can succeed by doing what the message says. */
  readonly retryable: boolean;
}

// Registered symbols are the same in every copy of the package, which classes are not.
const TOOL_ERROR = Symbol.for('toolwright.ToolError');
const CALL_ERROR = Symbol.for('toolwright.callError');
const VALIDATION_ERROR = Symbol.for('toolwright.ToolValidationError');

/** What `Toolbox#call` throws. A tool may throw one too, to say whether its failure is `retryable`. */
export class ToolError extends Error implements CallError {
  override name = 'ToolError';
  readonly code: ErrorCode;
  readonly retryable: boolean;
  /** With `invalid_output` from `call`, the declared fields of what the tool returned. */
  declare readonly output?: unknown;

  constructor(code: ErrorCode, message: string, options: { retryable?: boolean; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.retryable = options.retryable ?? false;
    Object.defineProperty(this, TOOL_ERROR, { value: true });
  }
}

/** Thrown by a tool that rejects a result it was given. See `revisionPolicy`. */
export class ToolValidationError extends Error {
  override name = 'ToolValidationError';

  constructor(message: string, options?: { cause?: unknown }) {
    super(message, options);
    Object.defineProperty(this, VALIDATION_ERROR, { value: true });
  }
}

/** Thrown by `requirePermissions`. */
export class PermissionError extends Error {
  override name = 'PermissionError';
  readonly missing: readonly PermissionName[];

  constructor(missing: readonly PermissionName[]) {
    super(`Missing required permissions: ${missing.join(', ')}`);
    this.missing = missing;
  }
}

export function isToolError(value: unknown): value is ToolError {
  return value instanceof Error && TOOL_ERROR in value;
}

/** Whether `Toolbox#call` threw it, so that its code speaks of that call. */
export function isFromCall(error: ToolError): boolean {
  return CALL_ERROR in error;
}

export function isToolValidationError(value: unknown): value is ToolValidationError {
  return value instanceof Error && VALIDATION_ERROR in value;
}

export function callError(code: ErrorCode, message: string, retryable = false): CallError {
  return { code, message, retryable };
}

/** A call's failure as an exception. Its stack starts where `cause` was thrown, as many loggers print only that. */
export function thrownError(
  { code, message, retryable }: CallError,
  cause: unknown,
  output?: unknown,
): ToolError {
  const error = new ToolError(code, message, { retryable, ...(cause !== undefined && { cause }) });
  if (output !== undefined) Object.assign(error, { output });
  const framesOf = (thrown: unknown): string[] =>
    (thrown instanceof Error && thrown.stack?.match(/^ +at .*/gm)) || [];
  const inner = framesOf(cause);
  if (inner.length > 0) error.stack = [String(error), ...inner, ...framesOf(error)].join('\n');
  return Object.defineProperty(error, CALL_ERROR, { value: true });
}

/** The message of anything that can be thrown. Not redacted. */
export function messageOf(thrown: unknown): string {
  try {
    const message = (thrown as Error | undefined)?.message ?? thrown;
    return typeof message === 'string' ? message : (JSON.stringify(message) ?? 'no reason given');
  } catch {
    return 'an unprintable value';
  }
}

/** Only for text that is already redacted: half a secret would not be found. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text;
}
