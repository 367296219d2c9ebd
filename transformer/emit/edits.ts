// The changes to a module, in a form that a host can apply to text or to a syntax tree.

import { COMPILED, COMPILED_VERSION } from '../../runtime/compiled.js';
import type { ClassSite, LiveCode, MemberSite, SchemaSite, Site, ToolDeclaration } from '../declarations.js';
import type { Code, Span } from '../source.js';

export type Edit =
  /** Removes a decorator. */
  | { readonly kind: 'erase'; readonly span: Span }
  /** Puts one expression in place of another, or in place of all the arguments of a call. */
  | { readonly kind: 'replace'; readonly span: Span; readonly code: Code }
  /** Adds members at the end of a class. */
  | { readonly kind: 'append'; readonly span: Span; readonly code: Code };

export interface Records {
  /** The properties of a `CompiledTool`. */
  readonly tool: (declaration: ToolDeclaration) => string;
  /** The `data` of a `CompiledMember` or a `CompiledSchema`. */
  readonly data: (site: MemberSite | SchemaSite) => string;
}

const MARK = `${JSON.stringify(COMPILED)}:${COMPILED_VERSION}`;

/**
 * A class's record is in a field with a plain name, behind a getter. Sucrase, which tsup runs for CommonJS, breaks a minified
 * static field whose name is quoted, and a static block would keep an unused class in every bundle.
 */
const RECORD_FIELD = 'toolwright$';

/** JSON as a string literal. Single quotes spare an escape at each of its double ones. */
export function jsonLiteral(value: unknown): string {
  return `'${JSON.stringify(value).replace(/[\\'\u2028\u2029]/g, escaped)}'`;
}

function escaped(character: string): string {
  return `\\${character < '\u2028' ? character : `u${character.charCodeAt(0).toString(16)}`}`;
}

export function editsAt(site: Site, records: Records): Edit[] {
  const { span } = site;
  if (site.kind === 'class') {
    return [
      ...site.decorators.map((one): Edit => ({ kind: 'erase', span: one })),
      { kind: 'append', span, code: classMembers(site, records) },
    ];
  }
  if (site.kind === 'schema')
    return [{ kind: 'replace', span, code: [site.callee, `({${MARK},${records.data(site)}})`] }];
  const code: Code =
    site.kind === 'function'
      ? [`{${MARK},body:`, site.body, `,${records.tool(site.tool)},`, ...live(site.live), '}']
      : [`{${MARK},${records.data(site)},`, ...live(site.live), '}'];
  return [{ kind: 'replace', span, code }];
}

function classMembers(
  { tool, toolset, marked, preconditions, registration }: ClassSite,
  records: Records,
): Code {
  const methods = toolset?.tools.map(
    (one) => `{method:${JSON.stringify(one.method!.name)},${records.tool(one)}}`,
  );
  return [
    `static get${JSON.stringify(COMPILED)}(){return this.${RECORD_FIELD}}`,
    `static ${RECORD_FIELD}={${MARK},`,
    ...(tool ? [`tool:{${records.tool(tool.declaration)},`, ...live(tool.live), '},'] : []),
    ...(methods ? [`tools:[${methods.join(',')}],`] : []),
    ...(toolset?.requireMarker === false ? ['requireMarker:false,'] : []),
    ...(preconditions ? ['preconditions:', ...preconditions, ','] : []),
    ...named('marked', new Map([...marked].map(([name, parts]) => [name, ['{', ...live(parts), '}']]))),
    '};',
    // Sucrase also runs static blocks before static fields, so this is a field too.
    ...(registration ? [`static ${RECORD_FIELD}added=void `, ...registration, ';'] : []),
  ];
}

function live({ hooks, handlers, agents }: LiveCode): Code {
  return [...properties(hooks), ...named('handlers', handlers), ...named('agents', agents)];
}

function named(name: string, values: ReadonlyMap<string, Code>): Code {
  return values.size === 0 ? [] : [`${name}:{`, ...properties(values), '},'];
}

function properties(values: ReadonlyMap<string, Code>): Code {
  // Written plainly, `__proto__` would set the prototype.
  return [...values].flatMap(([key, code]) => [
    key === '__proto__' ? '["__proto__"]:' : `${JSON.stringify(key)}:`,
    ...code,
    ',',
  ]);
}
