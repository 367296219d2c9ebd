import { JsxEmit, type RawCompilerOptions, ScriptTarget } from 'typescript/sync';

/** What a host needs from a tsconfig to run its files, spelled as in a tsconfig. */
export interface EmitSettings {
  /** Absolute, and with `baseUrl` as the pattern `*`. */
  readonly paths: Readonly<Record<string, readonly string[]>>;
  /** No later than ES2022, so that other libraries' decorators are always lowered. */
  readonly target: string;
  /** Apart from `syntax`, which is what esbuild implements. */
  readonly emitDecoratorMetadata: boolean | undefined;
  readonly syntax: {
    readonly experimentalDecorators: boolean | undefined;
    readonly useDefineForClassFields: boolean;
    readonly verbatimModuleSyntax: boolean | undefined;
    readonly jsx: 'react' | 'react-jsx' | 'react-jsxdev';
    readonly jsxFactory: string | undefined;
    readonly jsxFragmentFactory: string | undefined;
    readonly jsxImportSource: string | undefined;
  };
}

export function emitSettings(options: RawCompilerOptions): EmitSettings {
  const { experimentalDecorators, verbatimModuleSyntax, jsxFactory, jsxFragmentFactory, jsxImportSource } =
    options;
  // Node cannot run JSX that is preserved.
  const isClassic = options.jsx === JsxEmit.React || jsxFactory !== undefined;
  return {
    paths: options.paths ?? {},
    target: ScriptTarget[Math.min(options.target ?? Infinity, ScriptTarget.ES2022)]!.toLowerCase(),
    emitDecoratorMetadata: options.emitDecoratorMetadata,
    syntax: {
      experimentalDecorators,
      useDefineForClassFields:
        options.useDefineForClassFields ?? (options.target ?? Infinity) >= ScriptTarget.ES2022,
      verbatimModuleSyntax,
      jsx: isClassic ? 'react' : options.jsx === JsxEmit.ReactJSXDev ? 'react-jsxdev' : 'react-jsx',
      jsxFactory,
      jsxFragmentFactory,
      jsxImportSource,
    },
  };
}
