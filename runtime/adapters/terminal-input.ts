import process from 'node:process';
import { StringDecoder } from 'node:string_decoder';

const CTRL_C = '\x03';
const CTRL_D = '\x04';
const CTRL_U = '\x15';
const BACKSPACES = '\b\x7f';

/** Reads standard input a line at a time, and only while a question is open, so that the process can exit. */
export class LineReader {
  readonly #decoder = new StringDecoder();
  /** What arrived after the last answer's line. */
  #unread = '';
  #afterReturn = false;
  #queue: Promise<unknown> = Promise.resolve();

  /** The next line, once earlier questions are answered; `undefined` at the end of input. */
  ask(question: string, isSecret: boolean): Promise<string | undefined> {
    const answer = this.#queue.then(() => this.#converse(question, isSecret));
    this.#queue = answer.catch(() => {});
    return answer;
  }

  async #converse(question: string, isSecret: boolean): Promise<string | undefined> {
    const { stdin, stderr } = process;
    const { isTTY, isRaw } = stdin;
    // Echo goes off before the question shows, or a quick typist's first keys would be seen.
    if (isTTY) stdin.setRawMode(isSecret);
    stderr.write(question);
    let line: string | undefined;
    try {
      line = await this.#line(isTTY && isSecret);
    } finally {
      if (isTTY && !stdin.destroyed) stdin.setRawMode(isRaw);
      if (!isTTY || isSecret || line === undefined) stderr.write('\n');
    }
    if (isTTY && line === CTRL_C) {
      // Raw mode kept the terminal from sending the signal itself.
      process.kill(process.pid, 'SIGINT');
      throw new Error('The question was interrupted.');
    }
    return line;
  }

  /** In raw mode the terminal leaves its editing keys to us. */
  async #line(isRaw: boolean): Promise<string | undefined> {
    const typed: string[] = [];
    do {
      for (const character of this.#unread) {
        this.#unread = this.#unread.slice(character.length);
        const isSecondHalf = this.#afterReturn && character === '\n' && !process.stdin.isTTY;
        this.#afterReturn = character === '\r';
        if (isSecondHalf) continue;
        if (character === '\r' || character === '\n') return typed.join('');
        if (!isRaw) typed.push(character);
        else if (character === CTRL_C) return CTRL_C;
        else if (character === CTRL_D && typed.length === 0) return undefined;
        else if (character === CTRL_U) typed.length = 0;
        else if (BACKSPACES.includes(character)) typed.pop();
        else if (character !== CTRL_D) typed.push(character);
      }
    } while (await this.#readMore());
    return typed.length > 0 ? typed.join('') : undefined;
  }

  /** False at the end of input. */
  async #readMore(): Promise<boolean> {
    const { stdin } = process;
    if (stdin.readableEnded || stdin.destroyed) return false;
    let settle!: (result: boolean | Error) => void;
    const settled = new Promise<boolean | Error>((resolve) => (settle = resolve));
    const onEnd = (): void => settle(false);
    const onData = (chunk: Buffer | string): void => {
      this.#unread += this.#decoder.write(chunk);
      settle(true);
    };
    stdin.on('data', onData).on('end', onEnd).on('error', settle).resume();
    const result = await settled;
    // The pause comes after the listener has returned. From inside it, a pipe would read ahead and keep the process
    // alive.
    stdin.pause().off('data', onData).off('end', onEnd).off('error', settle);
    if (typeof result !== 'boolean') throw result;
    return result;
  }
}
