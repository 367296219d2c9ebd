import { isToolError, messageOf, ToolError } from '../errors.js';
import type { Part, Sealed } from './sealed.js';
import type { PrivateData } from '../host.js';
import { isRedacted, seal, unseal } from './sealing.js';
import { formsOf } from './forms.js';
import { placeholder, type Secret, SecretFinder, secretsIn } from './finder.js';

/** What the vaults of one toolbox share. */
export interface VaultSource {
  readonly privateData: PrivateData;
  /** The finder last made, which the next run is likely to want again. */
  finder?: SecretFinder;
}

const MAX_CAUSES = 8;

/** The private data of one invocation, and the one point where anything that leaves it is redacted. */
export class Vault {
  readonly #source: VaultSource;
  #own: PrivateData = {};
  /** The keys for which the run has had a value of its own. The toolbox's value never stands in for those. */
  readonly reserved = new Set<string>();
  /** By text. A value that has since been replaced stays, as earlier results may hold it. */
  readonly #secrets = new Map<string, Secret>();
  /** By id, the text of each secret as it is now. */
  readonly #current = new Map<string | null, string>();
  #finder: SecretFinder | undefined;
  #hasSealed = false;
  /** Some secret was learnt after a value had been sealed. */
  #hasLateSecrets = false;
  /** What this process redacted needs no restoring, so it may hold a password or a replaced value. */
  readonly #originals = new WeakMap<Sealed, Sealed>();

  constructor(source: VaultSource) {
    this.#source = source;
  }

  /** The toolbox's private data, without the run's. */
  get shared(): PrivateData {
    return this.#source.privateData;
  }

  /** How many texts it searches for. */
  get size(): number {
    return this.#secrets.size;
  }

  get secrets(): Secret[] {
    return [...this.#secrets.values()];
  }

  /** The run's private data, without the toolbox's. */
  get own(): PrivateData {
    return this.#own;
  }

  /** Also redacts the secrets of another agent, which it cannot restore after a restart. */
  adopt(secrets: readonly Secret[]): void {
    for (const secret of secrets) this.#add({ ...secret, id: null });
  }

  /** Reads the private data again, after adding `own` to the run's. */
  refresh(own?: PrivateData): void {
    if (own) this.#own = { ...this.#own, ...own };
    for (const data of [this.#own, this.#source.privateData]) {
      for (const [key, value] of Object.entries(data)) this.#learn(key, value, value === this.get(key));
    }
  }

  /** The run's value, else the toolbox's. */
  get(key: string): unknown {
    const lookUp = (data: PrivateData): unknown => (Object.hasOwn(data, key) ? data[key] : undefined);
    return lookUp(this.#own) ?? (this.reserved.has(key) ? undefined : lookUp(this.shared));
  }

  /** Whether the run began with a value of its own for `key`, which it has not been given again. */
  isWithheld(key: string): boolean {
    return this.reserved.has(key) && this.get(key) === undefined;
  }

  /** Makes a password private. Only this vault can open what it returns. */
  conceal(key: string, value: unknown): Sealed {
    this.#learn(key, value, false);
    const parts = [{ secret: null, form: 0, skip: 0 }];
    const sealed = { json: placeholder(key), marks: [{ path: [], parts }] };
    this.#originals.set(sealed, seal(value));
    return sealed;
  }

  /** A redacted copy for the journal. */
  seal(value: unknown): Sealed {
    const sealed = seal(value, this.#find());
    if (isRedacted(sealed)) this.#originals.set(sealed, seal(value));
    return sealed;
  }

  /** A copy of the real value. Throws if it held a private value that is not at hand. */
  open(sealed: Sealed): unknown {
    return unseal(this.#originals.get(sealed) ?? sealed, (parts) => parts.map(this.#reveal).join(''));
  }

  /** A redacted copy for the host. */
  show(sealed: Sealed): unknown {
    // Only an original is redacted again: a second pass could mangle a placeholder.
    const original = this.#hasLateSecrets && (isRedacted(sealed) ? this.#originals.get(sealed) : sealed);
    return unseal(original ? seal(unseal(original), this.#find()) : sealed);
  }

  redactText(text: string): string {
    return this.#find()?.redact(text)?.redacted ?? text;
  }

  /** What a tool threw, or with private data about, a copy of its name, message, stack and causes. */
  redactError(thrown: unknown, depth = 0): unknown {
    if (this.#secrets.size === 0) return thrown;
    const message = this.redactText(messageOf(thrown));
    const copy: Error = isToolError(thrown)
      ? new ToolError(thrown.code, message, { retryable: thrown.retryable })
      : new Error(message);
    if (thrown instanceof Error) {
      copy.name = this.redactText(thrown.name);
      copy.stack = this.redactText(String(thrown.stack));
      if (thrown.cause !== undefined && depth < MAX_CAUSES)
        copy.cause = this.redactError(thrown.cause, depth + 1);
    }
    return copy;
  }

  #learn(key: string, value: unknown, restorable: boolean): void {
    for (const secret of secretsIn(key, value, restorable)) {
      if (restorable) this.#current.set(secret.id, secret.text);
      this.#add(secret);
    }
  }

  #add(secret: Secret): void {
    if (this.#secrets.has(secret.text)) return;
    this.#secrets.set(secret.text, secret);
    if (this.#hasSealed) this.#hasLateSecrets = true;
    this.#finder = undefined;
  }

  /** Gives nothing while there is nothing to find. */
  #find(): SecretFinder | undefined {
    this.#hasSealed = true;
    if (this.#finder || this.#secrets.size === 0) return this.#finder;
    const { secrets } = this;
    const shared = this.#source.finder;
    const isSame = (secret: Secret, index: number): boolean =>
      secret.text === secrets[index]!.text && secret.id === secrets[index]!.id;
    if (shared?.secrets.length === secrets.length && shared.secrets.every(isSame))
      return (this.#finder = shared);
    this.#finder = new SecretFinder(secrets);
    // A password must not outlive its run.
    if (secrets.every(({ id }) => id !== null)) this.#source.finder = this.#finder;
    return this.#finder;
  }

  readonly #reveal = (part: Part): string => {
    if (typeof part === 'string') return part;
    const text = this.#current.get(part.secret);
    if (text !== undefined) return formsOf(text)[part.form]!.slice(part.skip);
    const what = part.secret === null ? 'a password' : `the private value "${part.secret.split('\n')[0]}"`;
    throw new ToolError('private_data_missing', `A stored value held ${what}, which is no longer available.`);
  };
}
