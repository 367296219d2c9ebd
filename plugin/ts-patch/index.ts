import { attach, type Entry, unchanged } from './attach.js';
import type { Program, TypeScript } from './classic.js';

/** The ts-patch plugin: add `{ "transform": "toolwright/transformer" }` to `plugins` in tsconfig.json. */
export default function toolwright(program: object, ...rest: unknown[]): unknown {
  // An entry with `transformProgram` is given a host before these two.
  const [entry, { ts }] = rest.slice(-2) as [Entry, { readonly ts: TypeScript }];
  attach(ts, program as Program, entry);
  return unchanged;
}
