import type { ServerContext } from '@modelcontextprotocol/server';
import type { ToolEvent } from '../../host.js';

/** The protocol wants every report to be higher than the last, which a message alone or a retry is not. */
const NUDGE = 1e-6;

/** Passes a tool's progress on to the client, if that asked for it. */
export function progressListener(
  tool: string,
  { _meta, notify }: ServerContext['mcpReq'],
): ((event: ToolEvent) => unknown) | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress: number | undefined;
  let isMeasured = false;
  return (event) => {
    if (event.type !== 'progress' || event.tool !== tool) return;
    const { done, total, message } = event;
    isMeasured ||= done !== undefined;
    const least = progress === undefined ? -Infinity : progress + Math.max(NUDGE, progress * 2 ** -50);
    progress = isMeasured ? Math.max(done ?? least, least) : (progress ?? 0) + 1;
    const params = { progressToken, progress, total, message };
    // A client that has gone must not fail the tool.
    notify({ method: 'notifications/progress', params }).catch(() => undefined);
  };
}
