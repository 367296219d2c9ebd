import { terminalInterrupt } from '../../../runtime/adapters/terminal.js';
import type { CallRequest, Outcome } from '../../../runtime/host.js';
import { suggest } from '../../../transformer/diagnostics/suggest.js';
import { parse, UsageError } from '../command.js';
import { loadToolbox } from '../load-toolbox.js';
import { exit, reserveStdout } from '../streams.js';

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { 'dry-run': { type: 'boolean' } }, [2, Infinity]);
  const [file, ...words] = positionals;
  const stdout = reserveStdout();
  const box = await loadToolbox(file!);
  const names = box.tools.map(({ name }) => name);
  const causes = new Map<string, unknown>();
  const outcome = await box.run(callsIn(words, names, file!), {
    dryRun: values['dry-run'] ?? false,
    onInterrupt: terminalInterrupt,
    onEvent: (event) => event.type === 'call_end' && causes.set(event.callId, event.cause),
  });
  showFailures(outcome, causes);
  const output = outcome.calls[0]?.output;
  if (output !== undefined) stdout.write(`${JSON.stringify(output, null, 2)}\n`);
  return exit(outcome.status === 'completed' ? 0 : 1);
}

function callsIn(words: string[], names: string[], file: string): CallRequest[] {
  const calls: CallRequest[] = [];
  for (let at = 0; at < words.length; at += 1) {
    const tool = words[at]!;
    if (!names.includes(tool))
      throw new UsageError(`${file} has no tool "${tool}". ${suggest(tool, names, '')}`);
    // The arguments may be left out, and are then followed by the next tool's name or by nothing.
    const hasArgs = at + 1 < words.length && !names.includes(words[at + 1]!);
    const args = hasArgs ? words[++at]! : '';
    if (args !== '' && !isJsonObject(args)) {
      throw new UsageError(
        `After ${tool} comes ${args}, which is neither a JSON object nor a tool's name. ` +
          `Give the arguments as one quoted word, such as '{"id": "7"}'.`,
      );
    }
    calls.push({ tool, args });
  }
  return calls;
}

function isJsonObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.trimStart().startsWith('{');
  } catch {
    return false;
  }
}

function showFailures({ calls }: Outcome, causes: ReadonlyMap<string, unknown>): void {
  for (const { id, tool, status, error } of calls) {
    if (error) console.error(`${tool}: ${error.code}: ${error.message}`);
    else if (status !== 'ok') console.error(`${tool}: ${status}`);
    const cause = causes.get(id);
    if (error?.code === 'tool_failed' && cause instanceof Error) console.error(cause.stack);
  }
}
