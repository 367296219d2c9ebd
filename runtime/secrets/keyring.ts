import { ToolError } from '../errors.js';
import type { PrivateData } from '../host.js';
import type { JsonSchema } from '../schema/schema.js';
import { checkOf, SecretFinder } from './finder.js';
import { formsOf } from './forms.js';
import { passwordsOf, type ThreadAddress } from './passwords.js';
import type { Part, Sealed } from './sealed.js';
import { promises, type Secret, secretsIn } from './secret.js';
import type { SharedSecrets } from './shared-secrets.js';

/** A value as it was before this process redacted it, and how it was redacted. */
interface Original {
  readonly plain: Sealed;
  readonly vault: object;
  readonly schema?: JsonSchema;
}

/** The private values of one run: its own, its toolbox's, and those of the agents that it works with. */
export class Keyring {
  /** The run's private data, without the toolbox's. */
  own: PrivateData = {};
  /** The keys for which the run has had a value of its own. The toolbox's value never stands in for those. */
  readonly reserved = new Set<string>();
  /** The real form of each value that this process redacted. Those can be opened even if a secret has since changed. */
  readonly originals = new WeakMap<Sealed, Original>();
  thread: ThreadAddress | undefined;
  /** The keyring of the run that this one works for. It supplies the keys that this run's toolbox lacks. */
  outer: Keyring | undefined;
  readonly #shared: SharedSecrets;
  readonly #others = new Set<SharedSecrets>();
  readonly #passwords = new Map<string, unknown>();
  readonly #finder = new SecretFinder();
  /** The finders of replaced values are kept too, as earlier results may hold those values. */
  readonly #finders = new Set([this.#finder]);
  #firstCount: number | undefined;
  #promisesResolved = promises.resolved;

  constructor(shared: SharedSecrets) {
    this.#shared = shared;
  }

  /** The finders that hold at least one secret. */
  get finders(): SecretFinder[] {
    if (this.#promisesResolved !== promises.resolved) this.refresh();
    const count = this.#count;
    this.#firstCount ??= count;
    return count ? [...this.#finders].filter(({ size }) => size > 0) : [];
  }

  /** Some secret was learnt after a value had been redacted. */
  get hasLateSecrets(): boolean {
    return this.#count > (this.#firstCount ?? Infinity);
  }

  /** Reads the private data again, after adding `own` to the run's. */
  refresh(own?: PrivateData): void {
    this.#promisesResolved = promises.resolved;
    if (own) this.own = { ...this.own, ...own };
    this.#finders.add(this.#shared.refresh());
    for (const shared of this.#others) this.#finders.add(shared.refresh());
    for (const [key, value] of Object.entries(this.own)) this.#add(secretsIn(key, value));
    const typed = this.thread && passwordsOf(this.thread);
    if (typed) this.#finders.add(typed);
  }

  /** The run's value, else the toolbox's, else the outer agent's. */
  get(key: string): unknown {
    const own = valueIn(this.own, key);
    return (
      own ?? (this.reserved.has(key) ? undefined : (valueIn(this.#shared.data, key) ?? this.outer?.get(key)))
    );
  }

  /** Whether the run began with a value of its own for `key`, which it has not been given again. */
  isWithheld(key: string): boolean {
    return this.reserved.has(key) && this.get(key) === undefined;
  }

  /** The secrets that `key` stands for now. They are searched for from here on, but for the local ones. */
  learn(key: string): Secret[] {
    const others = [...this.#others].map(({ data }) => valueIn(data, key));
    const secrets = [this.get(key), ...others].flatMap((value) => secretsIn(key, value));
    this.#add(secrets);
    return [...secrets, ...secretsIn(key, this.#passwords.get(key), false)];
  }

  addPassword(key: string, value: unknown): void {
    const finder = (this.thread && passwordsOf(this.thread, true)) ?? this.#finder;
    this.#finders.add(finder);
    this.#passwords.set(key, value);
    for (const secret of secretsIn(key, value, false)) if (!secret.isLocal) finder.add(secret);
  }

  /** Also redacts what is private to another agent's toolbox. */
  join(shared: SharedSecrets): void {
    if (shared !== this.#shared) this.#others.add(shared);
    this.#finders.add(shared.refresh());
  }

  /** Also redacts all that another run knows of, and can open `sealed` as that run can. */
  adopt(other: Keyring, sealed?: Sealed): void {
    for (const shared of [other.#shared, ...other.#others])
      if (shared !== this.#shared) this.#others.add(shared);
    for (const finder of other.#finders) this.#finders.add(finder);
    const original = sealed && other.originals.get(sealed);
    if (original) this.originals.set(sealed, original);
  }

  /** The text that one part of a stored mark stands for. Throws unless it is at hand as it was. */
  reveal(part: Part): string {
    if (typeof part === 'string') return part;
    const { secret: id, check, form, skip } = part;
    const key = id?.split('\n')[0];
    const held =
      key === undefined ? [] : [...this.learn(key), ...secretsIn(key, valueIn(this.#shared.data, key))];
    // A mark without a check is matched by its id, unless the run had its own value for this key and now lacks it.
    const secret = held.find((one) =>
      check === undefined ? one.id === id && !this.isWithheld(key!) : checkOf(one.text) === check,
    );
    if (secret) return formsOf(secret)[form]!.slice(skip);
    const what = key === undefined ? 'a password' : `the private value "${key}"`;
    throw new ToolError(
      'private_data_missing',
      `A stored value held ${what}, which has changed or is no longer available.`,
    );
  }

  get #count(): number {
    let count = 0;
    for (const { size } of this.#finders) count += size;
    return count;
  }

  #add(secrets: readonly Secret[]): void {
    const finders = [...this.#finders];
    for (const secret of secrets) {
      if (!secret.isLocal && !finders.some((finder) => finder.get(secret.text))) this.#finder.add(secret);
    }
  }
}

function valueIn(data: PrivateData, key: string): unknown {
  return Object.hasOwn(data, key) ? data[key] : undefined;
}
