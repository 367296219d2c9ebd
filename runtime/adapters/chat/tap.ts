// Turns what a model streams beside its text into redacted chunks for the browser.

import type { UIMessageChunk } from 'ai';
import type { Sink } from '../../agent/event-stream.js';
import { mediaOf, partOf, redactPart } from '../../agent/messages.js';
import type { CallPart, StreamPart } from '../../agent/model/protocol.js';
import type { StreamEvent } from '../../agent/options.js';
import { textRedactor } from '../../agent/text-redactor.js';

/** It travels among the agent's own events, which keeps the two in order. */
export interface ChunkEvent {
  readonly type: 'chunk';
  readonly runId: string;
  readonly chunk: UIMessageChunk;
}

/** The parts of a model's stream that the agent itself passes over. */
type OtherPart =
  | {
      readonly type: 'tool-input-start';
      readonly id: string;
      readonly toolName: string;
      readonly providerExecuted?: boolean;
    }
  | { readonly type: 'tool-input-delta'; readonly id: string; readonly delta: string }
  | {
      readonly type: 'source';
      readonly id: string;
      readonly url?: string;
      readonly title?: string;
      readonly mediaType: string;
      readonly filename?: string;
    };

export function tapOf(): Sink['tap'] {
  /** By run, kind and id, the redactors of the reasoning and the arguments that are coming in. */
  const open = new Map<string, (piece?: string) => void>();

  return (given, { id: runId, vault }, sink) => {
    const part = given as StreamPart | OtherPart;
    const send = (chunk: UIMessageChunk): void =>
      sink.push({ type: 'chunk', runId, chunk } satisfies ChunkEvent as unknown as StreamEvent);
    const hide = (text: string | undefined): string | undefined => text && vault.redactText(text);

    if (part.type === 'reasoning-start') {
      const { id } = part;
      send({ type: 'reasoning-start', id });
      open.set(
        `${runId} reasoning ${id}`,
        textRedactor(vault, (delta) => send({ type: 'reasoning-delta', id, delta })),
      );
    } else if (part.type === 'reasoning-delta') open.get(`${runId} reasoning ${part.id}`)?.(part.delta ?? '');
    else if (part.type === 'reasoning-end') {
      open.get(`${runId} reasoning ${part.id}`)?.();
      send({ type: 'reasoning-end', id: part.id });
    } else if (part.type === 'tool-input-start' && !part.providerExecuted) {
      const toolCallId = part.id;
      send({ type: 'tool-input-start', toolCallId, toolName: hide(part.toolName)! });
      const show = (inputTextDelta: string): void =>
        send({ type: 'tool-input-delta', toolCallId, inputTextDelta });
      open.set(`${runId} input ${toolCallId}`, textRedactor(vault, show));
    } else if (part.type === 'tool-input-delta') open.get(`${runId} input ${part.id}`)?.(part.delta);
    else if (part.type === 'tool-call' && !part.providerExecuted) {
      open.get(`${runId} input ${part.toolCallId}`)?.();
      const { toolCallId, toolName, input } = redactPart(partOf(part) as CallPart, vault);
      send({ type: 'tool-input-available', toolCallId, toolName, input });
    } else if (part.type === 'file') {
      const media = mediaOf(part);
      const { mediaType } = media;
      send({
        type: 'file',
        mediaType,
        url: 'url' in media ? media.url : `data:${mediaType};base64,${media.data}`,
      });
    } else if (part.type === 'source') {
      const { id: sourceId, url, title, mediaType, filename } = part;
      send(
        url
          ? { type: 'source-url', sourceId, url: hide(url)!, title: hide(title) }
          : {
              type: 'source-document',
              sourceId,
              mediaType,
              title: hide(title) ?? '',
              filename: hide(filename),
            },
      );
    }
  };
}
