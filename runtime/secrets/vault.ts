import { isToolError, messageOf, ToolError } from '../errors.js';
import type { PrivateData } from '../host.js';
import type { JsonSchema } from '../schema/schema.js';
import { type Checker, redact, SecretFinder } from './finder.js';
import { Keyring } from './keyring.js';
import type { Redactor } from './redactor.js';
import type { Sealed } from './sealed.js';
import { isRedacted, seal, unseal } from './sealing.js';
import type { Secret } from './secret.js';
import { SharedSecrets } from './shared-secrets.js';

const MAX_CAUSES = 8;

/** The one point where anything that leaves a run is redacted, and where what it stored is restored. */
export class Vault {
  readonly keyring: Keyring;
  /** The private values whose everyday fields are searched for too. */
  readonly #scope: readonly string[];
  #given: Secret[] = [];
  #local: SecretFinder | undefined;

  constructor(keyring: Keyring, scope: readonly string[] = []) {
    this.keyring = keyring;
    this.#scope = scope;
    this.#learn();
  }

  /** Whether there is nothing to search for. */
  get isEmpty(): boolean {
    return this.finders.length === 0;
  }

  /** A vault for one call. It also redacts the everyday fields of the private values that the call or its inputs got. */
  within(keys: readonly string[], inputs: readonly (Sealed | null)[]): Vault {
    const scope = [...keys, ...inputs.flatMap((input) => input?.scope ?? [])];
    return scope.length > 0 ? new Vault(this.keyring, [...new Set(scope)]) : this;
  }

  /** Reads the private data again after a tool's body, which may have renewed a token. */
  renew(): void {
    this.keyring.refresh();
    this.#learn();
  }

  #learn(): void {
    for (const key of this.#scope) {
      const secrets = this.keyring.learn(key);
      (this.#local ??= new SecretFinder()).add(secrets, true);
      this.#given = [...this.#given, ...secrets];
    }
  }

  /** A redacted copy for the journal. Leave out `schema` only for what was redacted by its type once already. */
  seal(value: unknown, schema?: JsonSchema): Sealed {
    const redacted = seal(value, this.#redactor(schema));
    const sealed = this.#local ? { ...redacted, scope: this.#scope } : redacted;
    if (isRedacted(sealed)) this.keyring.originals.set(sealed, { plain: seal(value), vault: this, schema });
    return sealed;
  }

  /** A copy of the real value. Throws if it held a private value that is not at hand as it was. */
  open(sealed: Sealed): unknown {
    const { keyring } = this;
    if (!sealed.marks) return unseal(sealed);
    return unseal(keyring.originals.get(sealed)?.plain ?? sealed, (parts) =>
      parts.map((part) => keyring.reveal(part)).join(''),
    );
  }

  /** A redacted copy for the host. */
  show(sealed: Sealed): unknown {
    if (!this.keyring.hasLateSecrets) return unseal(sealed);
    if (!isRedacted(sealed)) return unseal(seal(unseal(sealed), this.#redactor()));
    // Only an original is redacted again: a second pass could mangle a placeholder.
    const original = this.keyring.originals.get(sealed);
    if (!original?.schema) return unseal(sealed);
    return unseal(seal(unseal(original.plain), (original.vault as Vault).#redactor(original.schema)));
  }

  redactText(text: string): string {
    return redact(this, text)?.redacted ?? text;
  }

  /** What a tool threw, or with private data about, a copy of its name, message, stack and causes. */
  redactError(thrown: unknown, depth = 0): unknown {
    if (this.isEmpty) return thrown;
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

  get finders(): readonly SecretFinder[] {
    const { finders } = this.keyring;
    return this.#local?.size ? [...finders, this.#local] : finders;
  }

  #redactor(schema?: JsonSchema): Redactor | undefined {
    const finders = this.finders;
    return finders[0] && { finders, checker: this.keyring.checker, given: this.#given, schema };
  }
}

/** For a process that has private data but no toolbox, such as a Temporal client. */
export function vaultOf(shared?: PrivateData, own?: PrivateData, checker?: Checker): Vault {
  const keyring = new Keyring(new SharedSecrets(shared), checker);
  keyring.refresh(own);
  return new Vault(keyring);
}
