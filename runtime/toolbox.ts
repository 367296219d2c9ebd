import type {
  CallRequest,
  InterruptHandler,
  Invocation,
  Limits,
  Outcome,
  PrivateData,
  ResumeOptions,
  RunOptions,
  ToolEvent,
  ToolsetFilters,
} from './host.js';
import type { ManifestTool } from './manifest.js';
import type {
  AnyClass,
  AnyFunction,
  ClassMarker,
  ClassTarget,
  Tool,
  ToolifyOptions,
} from './marker-types.js';
import type { Permissions } from './tools/permissions.js';

/** Options of a `Toolbox`. */
export interface ToolboxOptions {
  /**
   * Functions, class tools and toolset instances.
   * @toolwright tools
   */
  readonly tools?: readonly object[];
  readonly privateData?: PrivateData;
  readonly grants?: Permissions;
  readonly destructive?: 'ask' | 'allow' | 'deny';
  readonly onInterrupt?: InterruptHandler;
  readonly onEvent?: (event: ToolEvent) => unknown;
  readonly maxConcurrency?: number;
  readonly limits?: Limits;
}

/** Holds tools and runs calls to them. */
export declare class Toolbox {
  privateData: PrivateData;
  constructor(options?: ToolboxOptions);
  get tools(): ManifestTool[];
  /** @toolwright addTool */
  addTool(tool: AnyFunction | AnyClass): this;
  addToolset(instance: object, filters?: ToolsetFilters): this;
  /** @toolwright register */
  toolify(...target: ClassTarget): void;
  toolify<Body extends AnyFunction>(body: Body, options?: ToolifyOptions): Tool<Body>;
  toolify(options?: ToolifyOptions): ClassMarker;
  call(tool: CallRequest['tool'], args?: unknown, options?: RunOptions): Promise<unknown>;
  run(calls: readonly CallRequest[], options?: RunOptions): Promise<Outcome>;
  begin(options?: RunOptions): Invocation;
  resume(id: string, answers?: Readonly<Record<string, unknown>>, options?: ResumeOptions): Promise<Outcome>;
}
