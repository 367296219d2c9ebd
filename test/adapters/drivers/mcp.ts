import { accept, open, textOf, WAYS } from '../../mcp/connect.js';
import type { Driver } from '../driver.js';

function driver(way: string, version: string): Driver {
  return async ({ box, steps, person, dryRun }) => {
    const onForm = (form) => {
      const { approve, method } = form.requestedSchema.properties;
      return accept(
        approve ? person.approve() : person.answer({ prompt: form.message, choices: method.enum }),
      )(form);
    };
    const { client, call, received } = await open(box, way, version, onForm, { dryRun });
    const { tools } = await client.listTools();
    const results: string[] = [];
    for (const step of steps) {
      results.push(...(await Promise.all(step.map(({ tool, args }) => call(tool, args)))).map(textOf));
    }
    return { tools, results, received: JSON.stringify(received) };
  };
}

export const mcpDrivers = Object.fromEntries(
  WAYS.map(([way, version]) => [`MCP ${version}, ${way}`, driver(way, version)]),
);
