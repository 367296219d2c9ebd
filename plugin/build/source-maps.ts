import remapping, { type EncodedSourceMap } from '@jridgewell/remapping';
import type MagicString from 'magic-string';

const INLINE_MAP = /(?<=\n\/\/# sourceMappingURL=data:application\/json;base64,)\S+(?=\s*$)/;

/** An output file whose source map, if it is or has one, leads past the edits to the text that the user wrote. */
export function mappedToOriginal(path: string, output: string, edited: MagicString): string {
  if (path.endsWith('.map')) return composed(output, edited);
  return output.replace(INLINE_MAP, (encoded) =>
    Buffer.from(composed(Buffer.from(encoded, 'base64').toString(), edited)).toString('base64'),
  );
}

function composed(text: string, edited: MagicString): string {
  const emitted = JSON.parse(text) as EncodedSourceMap;
  const edits = edited.generateMap({ hires: true, source: 'original' }).toString();
  const { mappings, names } = remapping([emitted, edits], () => null);
  return JSON.stringify({
    ...emitted,
    names,
    mappings,
    ...(emitted.sourcesContent && { sourcesContent: [edited.original] }),
  });
}
