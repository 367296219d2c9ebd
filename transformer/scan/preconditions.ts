// Reads `precondition(rule, check)`. It is the one marker whose call stays in the module, so that the code which
// enforces it is bundled only where it is used.

import type { Node } from 'typescript/ast';
import { COMPILED, COMPILED_VERSION } from '../../runtime/compiled.js';
import type { Precondition } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Hook } from '../effects/index.js';
import { type Ask, each } from '../project/requests.js';
import { unwrap } from '../project/syntax.js';
import type { Code } from '../source.js';
import { initializerOf } from './constants.js';
import { type Scan, spanOf } from './context.js';
import type { Kind } from './kinds.js';
import { constant } from './options.js';
import { declarationBehind } from './references.js';
import type { MarkerUse } from './roles.js';
import { namesReadBy } from './traits.js';

export interface Preconditions {
  readonly declared: readonly Precondition[];
  readonly checks: readonly Hook[];
  /** A list with one call of the marker for each. Absent if there are none. */
  readonly live?: Code;
}

const RULE: Kind<string> = {
  name: 'a sentence that states the rule',
  read: (value) => (typeof value === 'string' && value.trim() ? value : undefined),
};

/** Passes over the other markers among `uses`. */
export function* readPreconditions(scan: Scan, uses: readonly MarkerUse[]): Ask<Preconditions> {
  const own = uses.filter(({ role }) => role === 'precondition');
  if (own.length === 0) return { declared: [], checks: [] };
  const read = (yield* each(own, (use) => readOne(scan, use))).filter((one) => one !== undefined);
  return {
    declared: read.map(({ rule, reads }) => ({ rule, reads })),
    checks: own.flatMap(({ callee, args: [, code] }) => (code ? { name: callee, code } : [])),
    live: ['[', ...read.flatMap(({ code }) => code), ']'],
  };
}

function* readOne(
  scan: Scan,
  { node, callee, args: [words, check] }: MarkerUse,
): Ask<(Precondition & { readonly code: Code }) | undefined> {
  const rule = words && (yield* constant(scan, words, 'The rule of a precondition', RULE))?.value;
  if (!rule || !check) {
    const details = {
      problem: 'precondition needs a rule and a check',
      advice: "Write precondition('The order is pending.', ({ order }) => order.isPending).",
    };
    scan.report(diagnostic('invalid_option', scan.symbols.locate(node), details));
    return undefined;
  }
  const head = `({${JSON.stringify(COMPILED)}:${COMPILED_VERSION},rule:${JSON.stringify(rule)},check:`;
  return {
    rule,
    reads: namesReadBy(scan, yield* functionBehind(scan, check)),
    code: ['/* @__PURE__ */ ', spanOf(callee), head, spanOf(check), '}),'],
  };
}

/** Several tools often share one check, which is then declared elsewhere. */
function* functionBehind(scan: Scan, check: Node): Ask<Node> {
  const declaration = (yield* declarationBehind(scan, unwrap(check)))?.declaration;
  return initializerOf(declaration) ?? declaration ?? check;
}
