import { ToolError } from '../errors.js';
import type { PrivateData } from '../host.js';
import type { JsonSchema } from '../schema/schema.js';
import { type Checker, checkOf, type SecretFinder } from './finder.js';
import { formsOf } from './forms.js';
import { promises } from './objects.js';
import type { Part, Sealed } from './sealed.js';
import type { Secret } from './secret.js';
import { SharedSecrets } from './shared-secrets.js';

/** A value as it was before this process redacted it, and how it was redacted. */
interface Original {
  readonly plain: Sealed;
  readonly vault: object;
  readonly schema?: JsonSchema;
}

/** Where a run learns of secrets: some private data, or typed passwords. */
export interface Source {
  readonly finder: SecretFinder;
  secretsOf(key: string): Secret[];
  refresh(): void;
}

/**
 * The private values of one run: its own, its toolbox's, and those of the agents that it works with. Every call has a
 * keyring and most have no secret, so its parts are made when they are first needed.
 */
export class Keyring {
  /** The keyring of the run that this one works for. It supplies the keys that this run's toolbox lacks. */
  outer: Keyring | undefined;
  /** That of the place where the run is stored. */
  checker: Checker | undefined;
  readonly sources: Source[];
  /** The run's private data, without the toolbox's. */
  own: SharedSecrets | undefined;
  readonly #shared: SharedSecrets;
  /** The finders of replaced values are kept too, as earlier results may hold those values. */
  readonly #finders: SecretFinder[] = [];
  #reserved: Set<string> | undefined;
  #originals: WeakMap<Sealed, Original> | undefined;
  #firstCount: number | undefined;
  #promisesResolved = promises.resolved;

  constructor(shared: SharedSecrets, checker?: Checker) {
    this.checker = checker;
    this.#shared = shared;
    this.sources = [shared];
  }

  /** The keys for which the run has had a value of its own. The toolbox's value never stands in for those. */
  get reserved(): Set<string> {
    return (this.#reserved ??= new Set());
  }

  /** The real form of each value that this process redacted. Those can be opened even if a secret has since changed. */
  get originals(): WeakMap<Sealed, Original> {
    return (this.#originals ??= new WeakMap());
  }

  /** Each holds at least one secret. */
  get finders(): readonly SecretFinder[] {
    if (this.#promisesResolved !== promises.resolved) this.refresh();
    this.#firstCount ??= this.#count;
    return this.#finders;
  }

  /** Some secret was learnt after a value had been redacted. */
  get hasLateSecrets(): boolean {
    return this.#count > (this.#firstCount ?? Infinity);
  }

  /** Learns of the values that have changed, after adding `own` to the run's private data. */
  refresh(own?: PrivateData): void {
    if (own) {
      this.join((this.own ??= new SharedSecrets()));
      this.own.data = { ...this.own.data, ...own };
    }
    this.#promisesResolved = promises.resolved;
    for (const source of this.sources) {
      source.refresh();
      this.use(source.finder);
    }
  }

  /** The run's value, else the toolbox's, else the outer agent's. */
  get(key: string): unknown {
    return (
      this.own?.get(key) ??
      (this.#reserved?.has(key) ? undefined : (this.#shared.get(key) ?? this.outer?.get(key)))
    );
  }

  /** Whether the run began with a value of its own for `key`, which it has not been given again. */
  isWithheld(key: string): boolean {
    return this.reserved.has(key) && this.get(key) === undefined;
  }

  /** The secrets that `key` stands for now, the run's own first. All but the local ones are searched for from here on. */
  learn(key: string): Secret[] {
    return [...new Set([this.own ?? this.#shared, ...this.sources])].flatMap((source) => {
      const secrets = source.secretsOf(key);
      this.use(source.finder);
      return secrets;
    });
  }

  /** Also redacts the secrets of `source`, such as another agent's toolbox. */
  join(source: Source): void {
    if (this.sources.includes(source)) return;
    this.sources.push(source);
    source.refresh();
    this.use(source.finder);
  }

  use(finder: SecretFinder): void {
    if (finder.size > 0 && !this.#finders.includes(finder)) this.#finders.push(finder);
  }

  /** The text that one part of a stored mark stands for. Throws unless it is at hand as it was. */
  reveal(part: Part): string {
    if (typeof part === 'string') return part;
    const { secret: id, check, form, skip } = part;
    const key = id?.split('\n')[0];
    // A mark without a check is matched by its id, unless the run had its own value for this key and now lacks it.
    // A check may be a plain checksum even where there is a checker, if it was made before the host gave a key.
    const secret = (key === undefined ? [] : this.learn(key)).find((one) =>
      check === undefined
        ? one.id === id && !this.isWithheld(key!)
        : checkOf(one.text) === check || this.checker?.matches(one.text, check),
    );
    if (secret) return formsOf(secret)[form]!.slice(skip);
    const what = key === undefined ? 'a password' : `the private value "${key}"`;
    throw new ToolError(
      'private_data_missing',
      `A stored value held ${what}, which has changed or is no longer available. ` +
        'For the host: Give every process the same privateData and signingKey.',
    );
  }

  /** Whether a stored value could be restored only with another signing key, or with private data that is not here. */
  isForeign(sealed: Sealed | null): boolean | undefined {
    return (
      !!sealed && !this.originals.has(sealed) && this.checker?.isForeign(sealed, (key) => this.learn(key))
    );
  }

  get #count(): number {
    return this.#finders.reduce((count, { size }) => count + size, 0);
  }
}

/** Makes `keyring` redact all that `other` knows of, and open `sealed` as that can. */
export function adopt(keyring: Keyring, other: Keyring, sealed?: Sealed): void {
  for (const source of other.sources) keyring.join(source);
  for (const finder of other.finders) keyring.use(finder);
  const original = sealed && other.originals.get(sealed);
  if (original) keyring.originals.set(sealed, original);
}
