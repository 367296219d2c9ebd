import {
  isComputedPropertyName,
  isObjectLiteralExpression,
  isPropertyAssignment,
  isShorthandPropertyAssignment,
  isSpreadAssignment,
  type Node,
} from 'typescript/ast';
import type { Located } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { suggest } from '../diagnostics/suggest.js';
import type { Ask } from '../project/requests.js';
import { nameOf, unwrap } from '../project/syntax.js';
import type { Code } from '../source.js';
import { evaluate, initializerOf, NotConstant } from './constants.js';
import { excerpt, type Scan, spanOf } from './context.js';
import type { Kind } from './kinds.js';

interface Option {
  readonly node: Node;
  /** Gives its value at run time, from the place of the marker. */
  readonly live: Code;
  /** Its value, where a declaration file gives that and no expression. */
  readonly known?: unknown;
}

/** Evaluates an argument or an option, or reports why it cannot be used. */
export function* constant<T>(
  scan: Scan,
  node: Node,
  label: string,
  kind: Kind<T>,
  known?: unknown,
): Ask<Located<T> | undefined> {
  const given = known ?? (yield* evaluate(scan.symbols, node));
  if (given instanceof NotConstant) return notConstant(scan, label, given);
  if (given === undefined) return undefined;
  const value = kind.read(given);
  const location = scan.symbols.locate(node);
  if (value !== undefined) return { value, location };
  const problem = `${label} must be ${kind.name}, not \`${excerpt(node)}\``;
  scan.report(
    diagnostic('invalid_option', location, { problem, advice: kind.advise?.(given) ?? `Give ${kind.name}.` }),
  );
  return undefined;
}

function notConstant(scan: Scan, option: string, { node, reason }: NotConstant): undefined {
  scan.report(diagnostic('not_constant', scan.symbols.locate(node), { option, part: excerpt(node), reason }));
  return undefined;
}

/** The options object of a marker, with its spreads opened. */
export class Options {
  readonly #scan: Scan;
  readonly #options = new Map<string, Option>();
  readonly #marker: string;
  readonly #allowed: readonly string[];

  private constructor(scan: Scan, marker: string, allowed: readonly string[]) {
    this.#allowed = allowed;
    this.#scan = scan;
    this.#marker = marker;
  }

  static *read(scan: Scan, marker: string, node: Node | undefined, allowed: readonly string[]): Ask<Options> {
    const options = new Options(scan, marker, allowed);
    if (node) yield* options.#open(node, undefined, new Set());
    for (const [name, option] of options.#options) {
      if (allowed.includes(name)) continue;
      const details = {
        problem: `${marker} has no option "${name}"`,
        advice: suggest(name, allowed, 'Remove it.'),
      };
      const property = option.node.parent;
      const at = isPropertyAssignment(property) ? property.name : option.node;
      scan.report(diagnostic('invalid_option', scan.symbols.locate(at), details));
    }
    return options;
  }

  node(name: string): Node | undefined {
    return this.#options.get(name)?.node;
  }

  live(name: string): Code | undefined {
    return this.#options.get(name)?.live;
  }

  /** Whether the option is there, and its value is known only at run time. */
  *isLive(name: string): Ask<boolean> {
    const option = this.#options.get(name);
    if (!option || option.known !== undefined) return false;
    return (yield* evaluate(this.#scan.symbols, option.node)) instanceof NotConstant;
  }

  *located<T>(name: string, kind: Kind<T>): Ask<Located<T> | undefined> {
    const option = this.#options.get(name);
    return (
      option &&
      (yield* constant(
        this.#scan,
        option.node,
        `The option "${name}" of ${this.#marker}`,
        kind,
        option.known,
      ))
    );
  }

  *value<T>(name: string, kind: Kind<T>): Ask<T | undefined> {
    return (yield* this.located(name, kind))?.value;
  }

  /** `via` is the name, in the marker's own file, through which an object written elsewhere is reached. */
  *#open(expression: Node, via: Node | undefined, open: ReadonlySet<Node>): Ask<void> {
    const node = unwrap(expression);
    const { symbols } = this.#scan;
    const through = (name: string): Code => ['(', spanOf(via ?? expression), `)[${JSON.stringify(name)}]`];
    if (!isObjectLiteralExpression(node)) {
      const initializer = initializerOf((yield* symbols.valueNamed(node))?.valueDeclaration?.resolve());
      if (initializer && !open.has(initializer))
        return yield* this.#open(initializer, via ?? expression, new Set([...open, initializer]));
      const whole = yield* evaluate(symbols, node);
      if (whole instanceof NotConstant)
        return notConstant(this.#scan, `The options object of ${this.#marker}`, whole);
      if (whole && (typeof whole !== 'object' || Array.isArray(whole))) {
        const problem = `${this.#marker} takes an options object here, not \`${excerpt(node)}\``;
        const advice = `Its options are ${this.#allowed.join(', ')}.`;
        return this.#scan.report(diagnostic('invalid_option', symbols.locate(node), { problem, advice }));
      }
      for (const [name, known] of Object.entries(whole ?? {}))
        this.#options.set(name, { node, live: through(name), known });
      return;
    }
    for (const property of node.properties) {
      if (isSpreadAssignment(property)) {
        yield* this.#open(property.expression, via, open);
        continue;
      }
      const key = isComputedPropertyName(property.name)
        ? yield* evaluate(symbols, property.name.expression)
        : nameOf(property);
      if (key instanceof NotConstant)
        return notConstant(this.#scan, `An option's name in ${this.#marker}`, key);
      const name = String(key);
      const value = isPropertyAssignment(property)
        ? property.initializer
        : isShorthandPropertyAssignment(property)
          ? property.name
          : undefined;
      const inPlace: Code = value
        ? [spanOf(value)]
        : ['({ ', spanOf(property), ` })[${JSON.stringify(name)}]`];
      this.#options.set(name, { node: value ?? property, live: via ? through(name) : inPlace });
    }
  }
}
