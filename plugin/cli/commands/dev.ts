import { Reloader } from '../../dev/reloader.js';
import { serve } from '../../dev/server.js';
import { parse, portOf, requireFile, UsageError } from '../command.js';

const DEFAULT_PORT = 4747;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(
    args,
    { port: { type: 'string' }, locals: { type: 'string' } },
    [1, 1],
  );
  const file = positionals[0]!;
  requireFile(file);
  const port = values.port === undefined ? DEFAULT_PORT : portOf(values.port);
  const reloader = new Reloader(file, localsOf(values.locals));
  const listen = (at: number): Promise<string> =>
    serve(at, (method, input) => reloader.answer(method, input));
  const address = await listen(port).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE' && values.port === undefined) return listen(0);
    throw error.syscall === 'listen'
      ? new UsageError(`Cannot listen on port ${port}: ${error.message}`)
      : error;
  });
  console.log(
    `Serving ${file} at\n\n  ${address}\n\nWhoever has this address on this machine can call the tools.`,
  );
  return 0;
}

function localsOf(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    throw new UsageError(`--locals must be JSON: ${(error as Error).message}`);
  }
}
