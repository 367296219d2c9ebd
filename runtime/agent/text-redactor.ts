import type { Vault } from '../secrets/vault.js';

/** Redacts text that comes in pieces. It holds back only what may be the start of a private value. */
export class TextRedactor {
  readonly #vault: Vault;
  readonly #show: (text: string) => void;
  #held = '';

  constructor(vault: Vault, show: (text: string) => void) {
    this.#vault = vault;
    this.#show = show;
  }

  push(piece: string): void {
    const text = (this.#held += piece);
    let cut = 0;
    while (cut < text.length && !this.#mayGoOn(text, cut)) cut++;
    const ready = this.#vault.redactText(text.slice(0, cut));
    const rest = text.slice(cut);
    // The end of one value may look like the start of another, and the cut must not fall inside it.
    if (!ready || ready + this.#vault.redactText(rest) !== this.#vault.redactText(text)) return;
    this.#held = rest;
    this.#show(ready);
  }

  /** Most places are ruled out by their first few characters, which spares copying the rest. */
  #mayGoOn(text: string, at: number): boolean {
    return this.#vault.mayGoOn(text.slice(at, at + 8)) && this.#vault.mayGoOn(text.slice(at));
  }

  end(): void {
    if (this.#held) this.#show(this.#vault.redactText(this.#held));
  }
}
