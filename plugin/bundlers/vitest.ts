import type { ToolBuild } from '../tool-build.js';

type KeyGenerator = (module: { readonly id: string; readonly sourceCode: string }) => false | undefined;

/** Vitest 5 has the first name and Vitest 4 the second. Earlier versions have no module cache. */
interface VitestContext {
  readonly defineCacheKeyGenerator?: (generator: KeyGenerator) => void;
  readonly experimental_defineCacheKeyGenerator?: (generator: KeyGenerator) => void;
}

/**
 * Vitest's `fsModuleCache` knows a module by its own text, and a tool's schema comes from other files too. So files that
 * may declare tools stay out of it; the compiler's own cache serves them.
 */
export function vitestHooks(build: () => ToolBuild): { configureVitest(context: VitestContext): void } {
  return {
    configureVitest(context) {
      const define = context.defineCacheKeyGenerator ?? context.experimental_defineCacheKeyGenerator;
      define?.(({ id, sourceCode }) => (build().concerns(id.split('?')[0]!, sourceCode) ? false : undefined));
    },
  };
}
