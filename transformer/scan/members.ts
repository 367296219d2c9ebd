import { type CallExpression, isObjectLiteralExpression, isPropertyAssignment } from 'typescript/ast';
import type { MemberSite } from '../declarations.js';
import type { Ask } from '../project/requests.js';
import { nameOf, unwrap } from '../project/syntax.js';
import { type Scan, spanOf } from './context.js';
import { misplaced, readMarkers, useList } from './markers.js';

/** The `use` list of `swarm.member(agent, { use })`. Its other options are ordinary values. */
export function* scanMember(scan: Scan, call: CallExpression): Ask<MemberSite[]> {
  const options = call.arguments[1] && unwrap(call.arguments[1]);
  const property =
    options && isObjectLiteralExpression(options)
      ? options.properties.find((one) => nameOf(one) === 'use')
      : undefined;
  if (!property || !isPropertyAssignment(property)) return [];
  const uses = yield* useList(scan, property.initializer);
  for (const use of uses) {
    if (!use.role.startsWith('dependsOn'))
      misplaced(scan, use, 'does not apply to a swarm member', 'Remove it.');
  }
  const { edges, live } = yield* readMarkers(scan, undefined, uses);
  return [{ kind: 'member', span: spanOf(property.initializer), edges, live }];
}
