import { ModuleKind, ModuleResolutionKind, type RawCompilerOptions, ScriptTarget } from 'typescript/sync';
import { withoutBaseUrl } from '../../transformer/project/config.js';

/**
 * Makes a tsconfig that was written for TypeScript 5 build as it did. It is known by an option that TypeScript 7
 * refuses, so one that `tsc` 7 accepts keeps its meaning.
 */
export function upToDate(parsed: object): RawCompilerOptions {
  const { downlevelIteration, ...options } = withoutBaseUrl(parsed);
  const hasOldResolution = (options.moduleResolution ?? Infinity) < ModuleResolutionKind.Node16;
  const hasOldTarget = (options.target ?? Infinity) < ScriptTarget.ES2015;
  const turnedOff = ALWAYS_ON.filter((name) => options[name] === false);
  const isOlder =
    'baseUrl' in parsed ||
    downlevelIteration !== undefined ||
    hasOldResolution ||
    hasOldTarget ||
    turnedOff.length > 0;
  return {
    types: ['*'],
    ...(isOlder && { strict: false, noUncheckedSideEffectImports: false }),
    ...(isOlder && (hasOldTarget || options.target === undefined) && { module: ModuleKind.CommonJS }),
    ...options,
    ...(hasOldResolution && { moduleResolution: ModuleResolutionKind.Bundler }),
    ...(hasOldTarget && { target: ScriptTarget.ES2015 }),
    ...Object.fromEntries(turnedOff.map((name) => [name, true])),
  };
}

const ALWAYS_ON = ['esModuleInterop', 'allowSyntheticDefaultImports', 'alwaysStrict'] as const;
