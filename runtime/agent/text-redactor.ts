import { formsOf } from '../secrets/forms.js';
import type { Vault } from '../secrets/vault.js';

/** Redacts text that comes in pieces. It holds back only what may be the start of a private value. */
export class TextRedactor {
  readonly #vault: Vault;
  readonly #forms: readonly string[];
  readonly #show: (text: string) => void;
  #held = '';

  constructor(vault: Vault, show: (text: string) => void) {
    this.#vault = vault;
    this.#forms = vault.secrets.flatMap(({ text }) => formsOf(text));
    this.#show = show;
  }

  push(piece: string): void {
    const text = (this.#held += piece);
    let cut = 0;
    while (cut < text.length && !this.#forms.some((form) => form.startsWith(text.slice(cut)))) cut++;
    const ready = this.#vault.redactText(text.slice(0, cut));
    const rest = text.slice(cut);
    // The end of one value may look like the start of another, and the cut must not fall inside it.
    if (!ready || ready + this.#vault.redactText(rest) !== this.#vault.redactText(text)) return;
    this.#held = rest;
    this.#show(ready);
  }

  end(): void {
    if (this.#held) this.#show(this.#vault.redactText(this.#held));
  }
}
