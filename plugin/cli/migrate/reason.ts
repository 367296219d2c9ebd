/** Why a tool is left as it is. The message follows the tool's name in the summary. */
export class Reason extends Error {}

/** A piece of the user's code, short enough to stand in a sentence. */
export function quoted(code: string): string {
  const line = code.replace(/\s+/g, ' ');
  return `\`${line.length > 40 ? `${line.slice(0, 39)}…` : line}\``;
}
