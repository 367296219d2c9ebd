import type { CallExpression } from 'typescript/ast';
import type { SchemaSite } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Ask } from '../project/requests.js';
import { typeWritten } from '../types/find.js';
import { warnOfRefinements } from './refinements.js';
import { type Scan, spanOf, withNewBudget } from './context.js';

/** A call of `schema<T>()`. */
export function* scanSchema(outer: Scan, call: CallExpression): Ask<SchemaSite[]> {
  const scan = withNewBudget(outer);
  const written = call.typeArguments?.[0];
  if (!written || call.arguments.length > 0) {
    const details = { problem: 'schema takes a type, and no argument', advice: 'Write schema<Order>().' };
    scan.report(diagnostic('invalid_option', scan.symbols.locate(call), details));
    return [];
  }
  const type = { value: yield* scan.types.node(written), location: scan.symbols.locate(written) };
  yield* warnOfRefinements(scan, [{ written, find: typeWritten(written), location: type.location }]);
  return [{ kind: 'schema', span: spanOf(call), callee: spanOf(call.expression), type }];
}
