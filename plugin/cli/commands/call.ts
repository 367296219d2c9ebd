import { existsSync, readFileSync } from 'node:fs';
import { terminalInterrupt } from '../../../runtime/adapters/terminal.js';
import type { CallRequest, Outcome } from '../../../runtime/host.js';
import { suggest } from '../../../transformer/diagnostics/suggest.js';
import { decode } from '../../../transformer/project/text.js';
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
    calls.push({ tool, args: hasArgs ? argumentsIn(words[++at]!, tool) : '' });
  }
  return calls;
}

const HOW_TO_QUOTE = String.raw`Give the arguments as one word, quoted for your shell, or in a file:

  sh, PowerShell 7.3 and later   '{"id":"7"}'
  Windows PowerShell             '{\"id\":\"7\"}'
  cmd.exe                        "{\"id\":\"7\"}"
  any shell                      args.json`;

/** Windows shells take the quotes out of JSON. They are not put back, since `{id:7}` may have held 7 or "7". */
function argumentsIn(word: string, tool: string): string {
  if (word === '' || isJsonObject(word)) return word;
  if (!word.endsWith('.json'))
    throw new UsageError(
      `After ${tool} comes ${word}, which is neither a JSON object nor a tool's name. ${HOW_TO_QUOTE}`,
    );
  if (!existsSync(word)) throw new UsageError(`There is no file ${word}.`);
  const text = decode(readFileSync(word));
  if (!isJsonObject(text)) throw new UsageError(`${word} does not hold a JSON object.`);
  return text;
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
