import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createHandler } from 'toolwright/mcp';
import { accept, connect, open, textOf, WAYS } from '../mcp/connect.js';
import { type Driver, withHandles } from '../driver.js';

const handlers = new WeakMap();

/** A caller of its own, on the one handler that all users of the toolbox share. */
function toSharedHandler(box, dryRun, id = crypto.randomUUID()) {
  const caller = ({ headers }) => ({ id: headers.get('authorization') });
  if (!handlers.has(box)) handlers.set(box, createHandler(box, { dryRun, caller }));
  return new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), {
    requestInit: { headers: { authorization: id } },
    fetch: (url, init) => handlers.get(box).fetch(new Request(url, init)),
  });
}

function driver(way: string, version: string): Driver {
  return async ({ box, steps, person, dryRun, threadId, prompt }) => {
    const onForm = (form) => {
      const { approve, method } = form.requestedSchema.properties;
      return accept(
        approve ? person.approve() : person.answer({ prompt: form.message, choices: method.enum }),
      )(form);
    };
    const { client, call, received } = await (way === 'HTTP'
      ? connect(toSharedHandler(box, dryRun, threadId), version, onForm)
      : open(box, way, version, onForm, { dryRun, ...(threadId && { caller: () => ({ id: threadId }) }) }));
    const { tools } = await client.listTools();
    const results: string[] = [];
    const seen: unknown[] = [prompt];
    for (const step of steps) {
      const ended = await Promise.all(step.map(({ tool, args }) => call(tool, withHandles(args, seen))));
      seen.push(...ended);
      results.push(...ended.map(textOf));
    }
    return { tools, results, received: JSON.stringify(received) };
  };
}

export const mcpDrivers = Object.fromEntries(
  WAYS.map(([way, version]) => [`MCP ${version}, ${way}`, driver(way, version)]),
);
