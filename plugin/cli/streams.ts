import { Writable } from 'node:stream';

const writeOut = process.stdout.write.bind(process.stdout);
const writeError = process.stderr.write.bind(process.stderr);

/** From now on, whatever the user's code prints goes to standard error. Gives the real standard output. */
export function reserveStdout(): Writable {
  process.stdout.write = writeError;
  return new Writable({ write: (chunk: Buffer, _encoding, done) => void writeOut(chunk, () => done()) });
}

/** Ends once all is written. The user's module may hold a pool or a timer that would keep the process alive. */
export async function exit(code: number): Promise<never> {
  await Promise.all([writeOut, writeError].map((write) => new Promise((flushed) => write('', flushed))));
  process.exit(code);
}
