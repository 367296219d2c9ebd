// TypeScript makes the JavaScript here, for what esbuild lacks: exports that `jest.spyOn` can replace, and decorator metadata.

import remapping, { type SourceMapInput } from '@jridgewell/remapping';
import type { SourceMap } from 'magic-string';
import { API, JsxEmit, ModuleKind, type RawCompilerOptions, ScriptTarget } from 'typescript/sync';
import { type EmitSettings, positionOf } from '../transformer/index.js';
import { withoutStack } from './single-files.js';
import { forCommonJs } from './jest/commonjs.js';

export interface Input {
  readonly path: string;
  readonly text: string;
  readonly edited: { readonly code: string; readonly map: SourceMap; readonly edits: unknown } | undefined;
  readonly settings: EmitSettings;
  readonly isModule: boolean;
}

export interface Output {
  readonly code: string;
  readonly map: object;
}

const JSX = { react: JsxEmit.React, 'react-jsx': JsxEmit.ReactJSX, 'react-jsxdev': JsxEmit.ReactJSXDev };

/** It ends with this process. */
let api: API | undefined;

export function transpile({ path, text, edited, settings, isModule }: Input): Output {
  api ??= new API();
  // The format follows Jest's wish, so the name must not be one from which TypeScript takes it.
  const fileName = path.replace(/\.[cm]([jt]s)$/, '.$1');
  const source = edited?.code ?? text.replace(/^\uFEFF/, '');
  const adapted = isModule ? undefined : forCommonJs(api, path, source);
  const input = adapted?.toString() ?? source;
  const { outputText, sourceMapText, diagnostics } = api.transpileModule(input, {
    fileName,
    compilerOptions: optionsOf(settings, isModule),
    reportDiagnostics: true,
  });
  // A diagnostic without a file is about the compiler options, and is ignored.
  const error = diagnostics?.find((one) => one.fileName !== undefined);
  if (error) {
    const { line, column } = positionOf({ source: { path, text: input }, start: error.pos, end: error.end });
    throw withoutStack(`${path}:${line}:${column} - error TS${error.code}: ${error.text}`);
  }
  const maps = [sourceMapText, adapted?.generateMap({ source: path, hires: 'boundary' }), edited?.map];
  const map = Object.assign(
    remapping(maps.filter(Boolean) as SourceMapInput[], () => null),
    { sources: [path], sourcesContent: [text] },
  );
  // When Jest adds coverage, it looks for the map only in the code.
  const url = `data:application/json;base64,${Buffer.from(map.toString()).toString('base64')}`;
  return {
    code: outputText.replace(/(?<=\/\/# sourceMappingURL=).*\s*$/, url),
    map: JSON.parse(map.toString()) as object,
  };
}

function optionsOf(
  { syntax, target, emitDecoratorMetadata }: EmitSettings,
  isModule: boolean,
): RawCompilerOptions {
  return {
    ...syntax,
    emitDecoratorMetadata,
    jsx: JSX[syntax.jsx],
    target: ScriptTarget[target.toUpperCase() as keyof typeof ScriptTarget],
    module: isModule ? ModuleKind.ESNext : ModuleKind.CommonJS,
    // It forbids `import` in what becomes CommonJS.
    verbatimModuleSyntax: isModule && syntax.verbatimModuleSyntax,
    allowJs: true,
    sourceMap: true,
  };
}
