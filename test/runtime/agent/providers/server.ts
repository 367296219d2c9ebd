import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** JSON as it is on the wire. */
export type Body = ReturnType<typeof JSON.parse>;

export interface Turn {
  text?: string;
  /** `args` as text is sent as it is. */
  calls?: { tool: string; args?: object | string }[];
  /** The answer hit the output limit. */
  truncated?: boolean;
  /** Fails with this status instead of answering. */
  status?: number;
  headers?: Record<string, string>;
  hangUp?: boolean;
  /** A stream stops short of its last events, by closing cleanly or by dropping the connection. */
  cut?: 'close' | 'drop';
  /** A stream stays open until then. */
  until?: Promise<unknown>;
}

export interface Wire {
  /** Throws a `Refusal` where the provider would answer 400. `answered` has the request of each step. */
  check(body: Body, answered: readonly Body[]): void;
  error(status: number, message: string): object;
  answer(turn: Turn, step: number): object;
  /** The events of a stream, and those that end it. */
  events(turn: Turn, step: number): [body: object[], end: object[]];
}

/** Every provider refuses a request that has this word. */
export const FORBIDDEN = 'forbidden-word';

export class Refusal extends Error {}

export function refuseIf(condition: unknown, message: string) {
  if (condition) throw new Refusal(message);
}

export const argumentText = (args: object | string = {}) =>
  typeof args === 'string' ? args : JSON.stringify(args);

export const halves = (text: string) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

/** Every schema in a document, written apart from the runtime's own walk. */
export function schemasIn(schema: Body): Body[] {
  if (typeof schema !== 'object' || !schema) return [];
  const named = ['properties', '$defs', 'patternProperties'].flatMap((key) =>
    Object.values(schema[key] ?? {}),
  );
  const listed = ['anyOf', 'oneOf', 'allOf', 'prefixItems'].flatMap((key) => schema[key] ?? []);
  return [schema, ...[...named, ...listed, schema.items, schema.additionalProperties].flatMap(schemasIn)];
}

/** Every object in a request. */
export const objectsIn = (value: Body): Body[] =>
  typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(objectsIn)] : [];

export function refuseKeywords(schema: object, keywords: string) {
  for (const node of schemasIn(schema))
    for (const keyword of keywords.split(' ')) refuseIf(keyword in node, `'${keyword}' is not permitted`);
}

/** A provider on loopback that plays `turns`, until the test ends. A refused request uses up no turn. */
export async function startProvider(wire: Wire, turns: Turn[], window = Infinity) {
  const bodies: Body[] = [];
  const refusals: string[] = [];
  /** By step, from 1. */
  const answered: Body[] = [];
  let step = 0;

  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Body;
    bodies.push(body);
    const send = (status: number, value: object, headers = {}) => {
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify(value));
    };
    try {
      wire.check(body, answered);
      refuseIf(JSON.stringify(body).includes(FORBIDDEN), 'this breaks the usage policy');
      refuseIf(JSON.stringify(body).length > window, 'prompt is too long');
      refuseIf(step === turns.length, 'the script has ended');
    } catch (error) {
      refusals.push(String(error));
      return send(400, wire.error(400, String(error)));
    }

    const turn = turns[step++];
    answered[step] = body;
    if (turn.hangUp) return request.socket.destroy();
    if (turn.status) return send(turn.status, wire.error(turn.status, turn.text ?? 'Trouble'), turn.headers);
    if (!body.stream && !request.url!.includes('alt=sse')) return send(200, wire.answer(turn, step));

    const [events, end] = wire.events(turn, step);
    const text = (turn.cut ? events : [...events, ...end])
      .map((event: Body) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
      .join('');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(text);
    await turn.until;
    if (turn.cut === 'drop') response.socket!.end();
    else response.end();
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    bodies,
    refusals,
    played: () => step,
  };
}
