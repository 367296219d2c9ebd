import { fileURLToPath } from 'node:url';

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** What Jest loads for `preset: 'toolwright'`. */
export default {
  transform: { '\\.[cm]?[jt]sx?$': beside('transformer.js') },
  // Jest's own `require` cannot load ES modules, so the runtime is turned into CommonJS too.
  transformIgnorePatterns: ['/node_modules/(?!(.*/)?toolwright(-runtime)?/dist/)', '\\.pnp\\.[^/]+$'],
  resolver: beside('resolver.js'),
};
