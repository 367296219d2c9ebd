// What scanning finds in a module. It is plain data: the phases after it never see TypeScript.

import type { Parameter } from '../runtime/compiled.js';
import type {
  CallTraits,
  Choice,
  Effect,
  InputType,
  ManifestTool,
  OrderDependency,
  PermissionName,
  ToolsetDefaults,
} from '../runtime/manifest.js';
import type { Json } from '../runtime/schema/schema.js';
import type { Diagnostic, Insertion } from './diagnostics/diagnostic.js';
import type { Code, Location, Source, Span } from './source.js';
import type { Property, TypeModel } from './types/model.js';

export interface Located<T> {
  readonly value: T;
  readonly location: Location;
}

/** Identifies a declaration across the files of one compilation. */
export type Anchor = string;

export type Target = { readonly location: Location } & (
  | { readonly kind: 'name'; readonly name: string }
  /** The likeliest anchor first. */
  | { readonly kind: 'declared'; readonly anchors: readonly Anchor[] }
  | { readonly kind: 'prebuilt'; readonly anchors: readonly Anchor[]; readonly entry: ManifestTool }
);

export type Edge =
  | {
      readonly kind: 'tool';
      readonly arg: Located<string>;
      readonly target: Target;
      readonly resultScope: 'invocation' | 'conversation';
      readonly revisionPolicy?: 'on_validation_error' | undefined;
      readonly anyOf?: number | undefined;
    }
  | { readonly kind: 'agent'; readonly arg: Located<string>; readonly agent: string }
  | { readonly kind: 'privateData'; readonly arg: Located<string>; readonly key: string }
  | InterruptEdge
  | (Omit<OrderDependency, 'tool'> & { readonly target: Target })
  | {
      readonly kind: 'producerReference';
      readonly path: Located<string>;
      readonly target: Target;
      readonly from?: Located<string> | undefined;
      readonly anyOf?: number | undefined;
    };

export interface Precondition {
  readonly rule: string;
  /** The arguments that its check is seen to read. */
  readonly reads: readonly Located<string>[];
}

export interface InterruptEdge {
  readonly kind: 'interrupt';
  readonly arg: Located<string>;
  readonly prompt?: string | undefined;
  readonly inputType?: Located<InputType> | undefined;
  readonly choices?: Located<readonly Choice[]> | undefined;
}

/** A named input: a parameter, a property of a destructured one, or a field of a class tool. */
export interface Argument extends Property {
  readonly location: Location;
  readonly isContext?: true | undefined;
}

export type Output =
  | { readonly kind: 'type'; readonly type: TypeModel; readonly location: Location }
  | { readonly kind: 'schema'; readonly schema: Readonly<Record<string, Json>> }
  /** Of a class tool without `run`. */
  | { readonly kind: 'fields' };

export interface Signature {
  readonly arguments: readonly Argument[];
  readonly parameters: readonly Parameter[];
  readonly fields?: readonly string[];
  /** Of a destructured parameter with an index signature, whose keys are then the whole input. */
  readonly openInput?: Located<TypeModel>;
}

/** The calls that lead from a tool to something that it does. */
export type CallChain = readonly { readonly name: string; readonly location: Location }[];

/** What the body of a tool was seen to do. */
export interface Behaviour {
  readonly effects: ReadonlyMap<Effect, CallChain>;
  /** A call that could not be followed, and that nothing shows to be a read. */
  readonly mayWrite?: CallChain | undefined;
  /** The private parameters that reach a log. */
  readonly logged: ReadonlyMap<string, CallChain>;
  /** Its result is made from the answer to a request. */
  readonly returnsFetched: boolean;
  readonly ignoresDryRun: boolean;
}

/** An option is added to a tool by inserting it `at` that offset between `before` and `after`, with the `others`. */
export interface OptionSlot {
  readonly path: string;
  readonly at: number;
  readonly before: string;
  readonly after: string;
  readonly others: readonly Insertion[];
}

export interface ToolDeclaration extends Signature {
  /** Two local functions may share it; linking tells them apart. */
  readonly id: string;
  readonly name: Located<string>;
  readonly description: string;
  readonly anchor: Anchor;
  /** The same method in each base class, or the function that was given to `toolify` by name. */
  readonly aliases: readonly { readonly anchor: Anchor; readonly id?: string }[];
  readonly method?: { readonly name: string; readonly shortName: string; readonly toolset: Anchor };
  readonly permissions: readonly PermissionName[];
  /** Whether the author wrote them, on the tool or on its toolset. */
  readonly declaresPermissions: boolean;
  readonly behaviour: Behaviour;
  /** Present where the tool has effects and declares no permissions. */
  readonly optionSlot?: OptionSlot | undefined;
  /** It has a `toModelOutput`. */
  readonly shapesOutput: boolean;
  /** Absent where the author did not say. */
  readonly destructive: boolean | undefined;
  readonly title: string | undefined;
  /** Its own, over the defaults of its toolset. */
  readonly traits: CallTraits;
  /** The arguments that its `needsApproval` function is seen to read. */
  readonly approvalReads: readonly Located<string>[];
  /** Those of its toolset, and then its own. */
  readonly preconditions: readonly Precondition[];
  /** Where the tool itself asks for retries. */
  readonly retriesAt: Location | undefined;
  readonly alwaysExecute: boolean;
  readonly finalTool: boolean;
  readonly tags: readonly string[];
  readonly metadata: Readonly<Record<string, Json>>;
  readonly mcpMeta?: Readonly<Record<string, Json>>;
  readonly dryRunCapable: Location | undefined;
  readonly output: Output;
  /** Of a method inherited from a library: its entry in that library's manifest. */
  readonly published?: ManifestTool | undefined;
  readonly edges: readonly Edge[];
}

export interface ToolsetDeclaration {
  readonly id: string;
  readonly anchor: Anchor;
  readonly bases: readonly Anchor[];
  readonly name: string;
  readonly prefix: string;
  readonly description: string;
  readonly tags: readonly string[];
  readonly requireMarker: boolean;
  readonly metadata: Readonly<Record<string, Json>>;
  readonly defaults: ToolsetDefaults;
  /** What it and its bases give to every tool. */
  readonly preconditions: readonly Precondition[];
  readonly provider: Readonly<Record<string, Json>> | undefined;
  readonly tools: readonly ToolDeclaration[];
}

/** The expressions that stay in the user's module. */
export interface LiveCode {
  readonly hooks: ReadonlyMap<string, Code>;
  readonly handlers: ReadonlyMap<string, Code>;
  readonly agents: ReadonlyMap<string, Code>;
}

export interface FunctionSite {
  readonly kind: 'function';
  /** The function and any options after it. */
  readonly span: Span;
  readonly body: Span;
  readonly tool: ToolDeclaration;
  readonly live: LiveCode;
}

export interface ClassSite {
  readonly kind: 'class';
  readonly span: Span;
  readonly anchor: Anchor;
  readonly decorators: readonly Span[];
  readonly tool?: { readonly declaration: ToolDeclaration; readonly live: LiveCode };
  readonly toolset?: ToolsetDeclaration;
  /** Of a class that is no toolset: its own marked methods, as a subclass would inherit them. */
  readonly base?: ToolsetDeclaration;
  readonly marked: ReadonlyMap<string, LiveCode>;
  /** Of a toolset: the list of the preconditions that this very class gives to every tool. */
  readonly preconditions?: Code | undefined;
  /** The first marker on a method, where the class is no toolset and so is of use only as the base of one. */
  readonly needsToolset?: Location;
  /** A statement that adds the class to a toolbox. */
  readonly registration?: Code;
}

export interface MemberSite {
  readonly kind: 'member';
  readonly span: Span;
  readonly edges: readonly Edge[];
  readonly live: LiveCode;
}

/** A call of `schema<T>()`. */
export interface SchemaSite {
  readonly kind: 'schema';
  readonly span: Span;
  readonly callee: Span;
  readonly type: Located<TypeModel>;
}

export type Site = FunctionSite | ClassSite | MemberSite | SchemaSite;

export interface ModuleDeclarations {
  readonly source: Source;
  /** In source order, the outer before the inner. */
  readonly sites: readonly Site[];
  readonly diagnostics: readonly Diagnostic[];
}

export function toolsAt(site: Site): readonly ToolDeclaration[] {
  if (site.kind === 'function') return [site.tool];
  if (site.kind !== 'class') return [];
  return site.tool ? [site.tool.declaration] : (site.toolset?.tools ?? []);
}
