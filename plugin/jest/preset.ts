import { fileURLToPath } from 'node:url';

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** What Jest loads for `preset: 'toolwright'`. */
export default {
  transform: { '\\.[cm]?[jt]sx?$': beside('transformer.js') },
  // Jest's own `require` cannot load ES modules, so the runtime and code mode's sandbox are turned into CommonJS too.
  transformIgnorePatterns: [
    '/node_modules/(?!(.*/)?(toolwright|toolwright-runtime|run)/dist/)',
    '\\.pnp\\.[^/]+$',
  ],
  dependencyExtractor: beside('dependencies.js'),
  resolver: beside('resolver.js'),
};
