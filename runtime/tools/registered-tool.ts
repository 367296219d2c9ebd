import type { CompiledTool, LiveParts, ToolData } from '../compiled.js';
import type { ManifestTool } from '../manifest.js';
import { guardHelpers } from '../schema/guard-helpers.js';
import type { Fields } from '../schema/kinds.js';
import { Rule } from '../schema/rule.js';
import type { Guard } from '../schema/schema.js';

/** What fills a tool's parameters. The two stay apart, as an input with an index signature may use any name. */
export interface Values {
  readonly args: Fields;
  readonly hidden: ReadonlyMap<string, unknown>;
}

/** What ties a compiled record to running code. */
export interface Binding {
  readonly live: LiveParts;
  /** Absent when the engine's delegate does the work, as for a swarm's member. */
  readonly body?: (values: Values, data: ToolData) => unknown;
  /** The function, method or class, by which a caller may name the tool. */
  readonly source?: unknown;
  /** Every tool of the same toolset instance, registered or not. */
  readonly siblings?: readonly RegisteredTool[];
}

/** A tool in a toolbox. Its data is parsed, and its guard built, on first use. */
export class RegisteredTool {
  readonly name: string;
  readonly binding: Binding;
  readonly #compiled: CompiledTool;
  #data: ToolData | undefined;
  #published: ManifestTool | undefined;
  #guard: Guard | undefined;
  #input: Rule | undefined;
  #output: Rule | undefined;

  constructor(compiled: CompiledTool, binding: Binding) {
    this.name = compiled.name;
    this.binding = binding;
    this.#compiled = compiled;
  }

  get data(): ToolData {
    return (this.#data ??= JSON.parse(this.#compiled.data) as ToolData);
  }

  get entry(): ManifestTool {
    return this.data.entry;
  }

  /** The entry for a host, parsed apart: some frameworks change the schemas that they are given. */
  get published(): ManifestTool {
    return (this.#published ??= (JSON.parse(this.#compiled.data) as ToolData).entry);
  }

  get guard(): Guard {
    return (this.#guard ??= this.#compiled.guard(guardHelpers));
  }

  get input(): Rule {
    return (this.#input ??= new Rule(this.data.input ?? this.entry.inputSchema));
  }

  /** Absent if it returns nothing. */
  get output(): Rule | undefined {
    const schema = this.data.output ?? this.entry.outputSchema;
    return schema && (this.#output ??= new Rule(schema));
  }

  /** False only if it refers to no other tool. Every edge has this key, so most data needs no parsing. */
  get mayHaveEdges(): boolean {
    return this.#compiled.data.includes('"tool"');
  }
}

/** Whether a tool may run in a dry run, run again after a crash, and be called by the runtime itself. */
export function isReadOnly(entry: ManifestTool): boolean {
  return !entry.destructive && entry.permissions.every((name) => name === 'read');
}
