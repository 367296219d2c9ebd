import type { PrivateData } from '../host.js';
import { SecretFinder } from './finder.js';
import { type Reading, readValue, type Secret } from './secret.js';

/** The private data of a toolbox or of a run, with the finder that all who use it share. */
export class SharedSecrets {
  /** The host may replace it or edit it in place at any time, so each use compares it with what was last read. */
  data: PrivateData;
  /** A finder only ever grows, so a run that holds an earlier one still finds the values that were replaced. */
  finder = new SecretFinder();
  readonly #readings = new Map<string, Reading>();
  #hasChanged = false;

  constructor(data: PrivateData = {}) {
    this.data = data;
    this.refresh();
  }

  get(key: string): unknown {
    return Object.hasOwn(this.data, key) ? this.data[key] : undefined;
  }

  /** The secrets that `key` stands for now. */
  secretsOf(key: string): Secret[] {
    return Object.hasOwn(this.data, key) ? this.#read(key).secrets : [];
  }

  /** Learns of every change. */
  refresh(): void {
    const readings = this.#readings;
    const keys = Object.keys(this.data);
    for (const key of keys) this.#read(key);
    if (!this.#hasChanged && keys.length === readings.size) return;
    this.#hasChanged = false;
    for (const key of readings.keys()) if (!Object.hasOwn(this.data, key)) readings.delete(key);
    const fresh = new SecretFinder();
    for (const { secrets } of readings.values()) fresh.add(secrets);
    // A new finder must work out the forms of all its secrets, so it waits until enough of the old ones are gone.
    if (this.finder.size > fresh.size * 1.125) this.finder = fresh;
  }

  #read(key: string): Reading {
    const value = this.data[key];
    const last = this.#readings.get(key);
    if (last && Object.is(last.value, value) && !last.edits.some((isEdited) => isEdited())) return last;
    const reading = readValue(key, value);
    this.#readings.set(key, reading);
    this.finder.add(reading.secrets);
    this.#hasChanged = true;
    return reading;
  }
}
