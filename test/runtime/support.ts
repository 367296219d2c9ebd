import { memoryStore, type Outcome, type Store } from 'toolwright';

/** Each call's error code, or its status if it has none. */
export const endings = (outcome: Outcome) => outcome.calls.map((call) => call.error?.code ?? call.status);

export const calls = (...tools: (string | [string, unknown])[]) =>
  tools.map((tool) => (typeof tool === 'string' ? { tool } : { tool: tool[0], args: tool[1] }));

/** Answers the interrupts of an outcome in their order. */
export const answers = (outcome: Outcome, ...values: unknown[]) =>
  Object.fromEntries(values.map((value, index) => [outcome.interrupts[index].id, value]));

/** Resolves once everything that needs no timer or I/O has happened. */
export const idle = () => new Promise((resolve) => setImmediate(resolve));

export function gate<Value = void>() {
  let open!: (value: Value) => void;
  const promise = new Promise<Value>((resolve) => (open = resolve));
  return { promise, open };
}

/** Imports every marker, and gives a sample's tools a `log` to write to. */
export const preamble = `
import { toolify, toolset, toolOutput, dependsOnTool, dependsOnAgent, dependsOnPrivateData, dependsOnInterrupt,
  dependsOnAwaitFor, dependsOnReevaluate, requiresProducerReference, precondition, dryRunCapable, DryRunOutcome, Toolbox,
  ToolError, ToolValidationError, PermissionFlag, PermissionSet, ProviderMetadata, AuthMode, ProviderCapability,
  type ToolContext } from 'toolwright';
export const log: unknown[] = [];
`;

/**
 * A memory store that takes everything through JSON text, as a database does, and keeps that text.
 * `crash` frees the runs that are claimed, and cuts their holders off.
 */
export function serialisingStore() {
  const inner = memoryStore();
  const written: string[] = [];
  const holders = new Set<() => Promise<void>>();
  const copy = (value) => JSON.parse(written[written.push(JSON.stringify(value)) - 1]);
  const guard = (claim) => {
    if (!claim) return undefined;
    const free = () => claim.release([]);
    holders.add(free);
    return {
      records: copy(claim.records),
      append: (records) =>
        holders.has(free) ? claim.append(copy(records)) : Promise.reject(new Error('The claim was lost.')),
      async release(waiting) {
        if (holders.delete(free)) await claim.release(waiting && copy(waiting));
      },
    };
  };
  const store: Store = {
    ...inner,
    durable: true,
    create: async (...args) => guard(await inner.create(...args))!,
    claim: async (...args) => guard(await inner.claim(...args)),
    appendToThread: (threadId, list, items, keep) => inner.appendToThread(threadId, list, copy(items), keep),
  };
  async function crash() {
    for (const free of holders) await free();
    holders.clear();
  }
  return { store, written, crash };
}

/** A tool's record, as the compiler would write it. `body` gets the hidden parameters in order, then the context. */
export function recordOf(name: string, dependencies, body, traits = {}) {
  const args = dependencies.flatMap((edge) => edge.arg ?? []);
  const entry = {
    id: `test#${name}`,
    name,
    hash: name,
    inputSchema: { type: 'object', properties: {} },
    outputSchema: {},
    permissions: ['read'],
    destructive: false,
    dryRunCapable: false,
    dependencies,
    ...traits,
  };
  const injected = Object.fromEntries(args.map((arg) => [arg, { schema: {} }]));
  const data = JSON.stringify({ entry, parameters: [...args, 'context'], context: ['context'], injected });
  return { '~toolwright': 3, name, data, guard: () => () => true, body };
}
