import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createHandler } from 'toolwright/mcp';
import { accept, connect, open, textOf, WAYS } from '../mcp/connect.js';
import type { Call, Driver } from '../driver.js';

const handlers = new WeakMap();

/** A caller of its own, on the one handler that all users of the toolbox share. */
function toSharedHandler(box, dryRun) {
  const caller = ({ headers }) => ({ id: headers.get('authorization') });
  if (!handlers.has(box)) handlers.set(box, createHandler(box, { dryRun, caller }));
  return new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), {
    requestInit: { headers: { authorization: crypto.randomUUID() } },
    fetch: (url, init) => handlers.get(box).fetch(new Request(url, init)),
  });
}

function driver(way: string, version: string): Driver {
  return async ({ box, steps, person, dryRun }) => {
    const onForm = (form) => {
      const { approve, method } = form.requestedSchema.properties;
      return accept(
        approve ? person.approve() : person.answer({ prompt: form.message, choices: method.enum }),
      )(form);
    };
    const { client, call, received } = await (way === 'HTTP'
      ? connect(toSharedHandler(box, dryRun), version, onForm)
      : open(box, way, version, onForm, { dryRun }));
    const { tools } = await client.listTools();
    const results: string[] = [];
    const handles: Record<string, string[]> = {};
    const needsOf = (name: string) => {
      const { description = '' } = tools.find((tool) => tool.name === name) ?? {};
      return [...description.matchAll(/result_handle of a call of (\w+)/g)].map(([, producer]) => producer);
    };
    // As a model does, it calls a producer first and passes its handle on. `tool#n` stands for the n-th handle.
    for (const step of steps) {
      const started = new Map<Call, Promise<string>>();
      const start = (one: Call) => started.get(one) ?? started.set(one, make(one)).get(one)!;
      const make = async ({ tool, args }: Call) => {
        await Promise.all(step.filter((other) => needsOf(tool).includes(other.tool)).map(start));
        const picked = (args.use_results as string[] | undefined)?.map((one) => one.split('#'));
        const use_results =
          picked?.map(([name, number]) => handles[name][+number - 1]) ??
          needsOf(tool).flatMap((name) => (handles[name]?.length === 1 ? handles[name] : []));
        const result = await call(tool, use_results[0] ? { ...args, use_results } : args);
        const handle = result.structuredContent?.result_handle;
        if (handle) (handles[tool] ??= []).push(handle);
        return textOf(result);
      };
      results.push(...(await Promise.all(step.map(start))));
    }
    return { tools, results, received: JSON.stringify(received) };
  };
}

export const mcpDrivers = Object.fromEntries(
  WAYS.map(([way, version]) => [`MCP ${version}, ${way}`, driver(way, version)]),
);
