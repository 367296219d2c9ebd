import type { Reply, StreamEvent } from 'toolwright';
import type { ScriptedModel } from 'toolwright/testing';

/** A scripted turn: each call is a name, or a name and arguments. */
export const calls = (...list: (string | [tool: string, args: unknown])[]) => ({
  calls: list.map((call) => (typeof call === 'string' ? { tool: call } : { tool: call[0], args: call[1] })),
});

export const statuses = (reply: Reply) =>
  reply.calls.map(({ tool, status, error }) => `${tool} ${error?.code ?? status}`);

export const answer = (reply: Reply, value: unknown) =>
  Object.fromEntries(reply.interrupts.map(({ id }) => [id, value]));

/** The tool results in a model's last request. */
export const resultsSent = (model: ScriptedModel) =>
  model.requests
    .at(-1)!
    .prompt.flatMap((message) => (message.role === 'tool' ? message.content : []))
    .map(({ output }) => output.value);

/** What the user and the model said, as of a request. */
export const textsSent = (model: ScriptedModel, request = -1) =>
  model.requests
    .at(request)!
    .prompt.flatMap(({ content }) =>
      typeof content === 'string' ? content : content.flatMap((part) => ('text' in part ? part.text : [])),
    );

export async function drain(stream: AsyncIterable<StreamEvent>) {
  const events: StreamEvent[] = [];
  for await (const event of stream) events.push(event);
  const deltas = events.flatMap((event) => (event.type === 'text_delta' ? event.text : []));
  return { events, deltas, reply: events.find((event) => event.type === 'reply')!.reply };
}
