// Takes what is not text out of a result, so that a model gets it as a part of its own.

import { type Fields, isObject, setField } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { Media } from '../secrets/blobs.js';
import type { Sealed } from '../secrets/sealed.js';
import { copyOf } from '../secrets/sealing.js';

export interface Parted {
  /** With a short note in the place of each part. */
  readonly json: Json;
  readonly media: Media[];
}

interface ToolResult {
  readonly content: Fields[];
  readonly isError?: boolean;
  readonly structuredContent?: Json;
}

const MCP_FIELDS = ['content', 'isError', 'structuredContent', '_meta'];
const MCP_BLOCKS = ['text', 'image', 'audio', 'resource', 'resource_link'];

export function partBlobs({ json, marks = [] }: Sealed): Parted {
  const paths = marks.filter(({ was }) => was === 'Blob').map(({ path }) => ['json', ...path]);
  if (!paths[0]) return { json, media: [] };
  const parted: Parted = { json: copyOf(json), media: [] };
  for (const path of paths) {
    const parent = path
      .slice(0, -1)
      .reduce((outer, key) => outer[key] as Fields, parted as unknown as Fields);
    setField(parent, path.at(-1)!, attach(parted.media, parent[path.at(-1)!] as Media));
  }
  return parted;
}

/** Whether a result has the shape of MCP's `CallToolResult`, and nothing else. */
export function isToolResult(json: Json | undefined): json is Json & ToolResult {
  if (
    !isObject(json) ||
    !Array.isArray(json.content) ||
    Object.keys(json).some((key) => !MCP_FIELDS.includes(key))
  )
    return false;
  const isBlock = (block: unknown): boolean => isObject(block) && MCP_BLOCKS.includes(block.type as string);
  return (
    json.content.every(isBlock) &&
    (json.content.length > 0 || 'structuredContent' in json || 'isError' in json)
  );
}

/** The text and the media of a `CallToolResult`. */
export function partToolResult({ content, structuredContent }: ToolResult): Parted {
  const media: Media[] = [];
  const lines = content.map((block) => {
    const {
      text,
      data,
      blob = data,
      mimeType,
    } = (block.resource ?? block) as Record<string, string | undefined>;
    if (blob === undefined) return text ?? JSON.stringify(block);
    return attach(media, { mediaType: mimeType ?? 'application/octet-stream', data: blob });
  });
  return {
    json: content[0] || structuredContent === undefined ? lines.join('\n') : structuredContent,
    media,
  };
}

function attach(media: Media[], part: Media): string {
  return `[attachment ${media.push(part)}: ${part.name ? `${part.name}, ` : ''}${part.mediaType}]`;
}
