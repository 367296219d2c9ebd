import type { PrivateData } from '../host.js';
import { SecretFinder } from './finder.js';
import { promises, secretsIn } from './secret.js';

/** How many secrets one call may spend time on reading again, to see whether the host has changed them in place. */
const READS_PER_CALL = 128;

/** A toolbox's private data, with the one finder that all its runs share. */
export class SharedSecrets {
  #data: PrivateData;
  #finder = new SecretFinder();
  /** How many secrets were last read, less `READS_PER_CALL` for each call since. At zero they are read again. */
  #debt = 0;
  #promisesResolved = 0;

  constructor(data: PrivateData = {}) {
    this.#data = data;
    this.refresh();
    this.#debt = 0;
  }

  get data(): PrivateData {
    return this.#data;
  }

  /** The data for the host, which may change it in place. The next call therefore reads all of it again. */
  get editable(): PrivateData {
    this.#debt = 0;
    return this.#data;
  }

  set editable(data: PrivateData) {
    this.#debt = 0;
    this.#data = data;
  }

  /** A finder only ever grows, so a run that holds an earlier one still finds the values that were replaced. */
  refresh(): SecretFinder {
    this.#debt -= READS_PER_CALL;
    if (this.#debt > 0 && this.#promisesResolved === promises.resolved) return this.#finder;
    this.#promisesResolved = promises.resolved;
    const all = Object.entries(this.#data).flatMap(([key, value]) => secretsIn(key, value));
    if (all.length + this.#finder.size === 0) return this.#finder;
    const current = all.filter(({ isLocal }) => !isLocal);
    for (const secret of current) this.#finder.add(secret);
    // Starting afresh costs as much as all the secrets, so it waits until enough of them are gone.
    if (this.#finder.size > new Set(current.map(({ text }) => text)).size * 1.125) {
      this.#finder = new SecretFinder();
      for (const secret of current) this.#finder.add(secret);
    }
    this.#debt = all.length;
    return this.#finder;
  }
}
