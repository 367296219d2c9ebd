import { terminalInterrupt } from '../../../runtime/adapters/terminal.js';
import type { CallRequest, Outcome } from '../../../runtime/host.js';
import { suggest } from '../../../transformer/diagnostics/suggest.js';
import { parse, UsageError } from '../command.js';
import { loadToolbox } from '../load-toolbox.js';

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { 'dry-run': { type: 'boolean' } }, [2, Infinity]);
  const [file, ...words] = positionals;
  const box = await loadToolbox(file!);
  const names = box.tools.map(({ name }) => name);
  const calls: CallRequest[] = [];
  for (let at = 0; at < words.length; at += 1) {
    const tool = words[at]!;
    if (!names.includes(tool))
      throw new UsageError(`${file} has no tool "${tool}". ${suggest(tool, names, '')}`);
    // The arguments may be left out, and are then followed by the next tool's name or by nothing.
    const hasArgs = at + 1 < words.length && !names.includes(words[at + 1]!);
    calls.push({ tool, args: hasArgs ? words[++at] : {} });
  }
  const outcome = await box.run(calls, {
    dryRun: values['dry-run'] ?? false,
    onInterrupt: terminalInterrupt,
  });
  show(outcome);
  // The user's module may hold a pool or a timer that would keep the process alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  process.exit(outcome.status === 'completed' ? 0 : 1);
}

/** The first call's output goes to standard output, so that it can be piped. */
function show({ calls }: Outcome): void {
  for (const call of calls) {
    if (call.error) console.error(`${call.tool}: ${call.error.code}: ${call.error.message}`);
    else if (call.status !== 'ok') console.error(`${call.tool}: ${call.status}`);
  }
  if (calls[0]?.output !== undefined) console.log(JSON.stringify(calls[0].output, null, 2));
}
