// The little of ESLint's plugin API that is used, all of which oxlint has too. Neither is a dependency.

import type { ToolwrightOptions } from '../options.js';

interface Position {
  readonly line: number;
  readonly column: number;
}

interface Fix {
  range: [number, number];
  text: string;
}

export interface Suggestion {
  readonly desc: string;
  fix(): Fix | Fix[];
}

export type Settings = Pick<ToolwrightOptions, 'tsconfig' | 'targets'>;

export interface Context {
  readonly cwd: string;
  readonly filename: string;
  /** It differs from `filename` for a block of code inside another kind of file. */
  readonly physicalFilename: string;
  readonly settings: { readonly toolwright?: Settings };
  /** Its text has no byte order mark. */
  readonly sourceCode: { readonly text: string; getLocFromIndex(index: number): Position };
  report(problem: { message: string; loc: { start: Position; end: Position }; suggest: Suggestion[] }): void;
}

export interface Rule {
  readonly meta: { type: 'problem'; docs: { description: string }; hasSuggestions: true; schema: [] };
  create(context: Context): { Program(): void };
}

export interface Plugin {
  readonly meta: { readonly name: string; readonly version: string };
  readonly rules: Readonly<Record<'errors' | 'warnings', Rule>>;
  readonly configs: {
    readonly recommended: {
      readonly name: string;
      readonly plugins: Record<string, object>;
      readonly rules: Record<string, 'error' | 'warn'>;
    };
  };
}
