import type { Node } from 'typescript/ast';
import type { Anchor } from '../declarations.js';
import type { Diagnostic } from '../diagnostics/diagnostic.js';
import type { BodyReader } from '../effects/index.js';
import type { Packages } from '../project/packages.js';
import type { Symbols } from '../project/symbols.js';
import type { Span } from '../source.js';
import type { TypeReader } from '../types/reader.js';
import type { Roles } from './roles.js';

/** What scanning one file works with. */
export interface Scan {
  readonly symbols: Symbols;
  readonly types: TypeReader;
  readonly roles: Roles;
  readonly bodies: BodyReader;
  readonly packages: Packages;
  readonly report: (diagnostic: Diagnostic) => void;
}

/** For one tool or schema, whose types all draw on one budget. */
export function withNewBudget(scan: Scan): Scan {
  return { ...scan, types: scan.types.withNewBudget() };
}

export function anchorOf(declaration: Node): Anchor {
  return `${declaration.getSourceFile().fileName}:${declaration.pos}:${declaration.kind}`;
}

export function idOf(scan: Scan, declaration: Node, name: string): string {
  return `${scan.packages.moduleId(declaration.getSourceFile().fileName)}#${name}`;
}

export function spanOf(node: Node): Span {
  return { start: node.getStart(), end: node.end };
}

/** The text of a node, short enough for a message. */
export function excerpt(node: Node): string {
  const text = node.getText().replace(/\s+/g, ' ');
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}
