// The runtimes that have no hook for a compiler, and so run what `toolwright build` wrote.

import type { Folder } from './folder.js';

const BUILD = 'toolwright build --outDir dist';

export function forWorkers(folder: Folder): string | undefined {
  const [name] = folder.files(/^wrangler\.(?:jsonc?|toml)$/);
  if (!name && !folder.dependsOn('wrangler')) return undefined;
  const path = folder.path(name ?? 'wrangler.jsonc');
  if (name && folder.text(name).includes('toolwright build')) return `${path} already has the build.`;
  const lines = name?.endsWith('.toml')
    ? `  main = "dist/index.js"\n  build = { command = "npx ${BUILD}" }`
    : `  "main": "dist/index.js",\n  "build": { "command": "npx ${BUILD}" }`;
  return `Cloudflare Workers: in ${path}, point main at the compiled entry file and add a build:\n\n${lines}\n`;
}

export function forBun(folder: Folder): string | undefined {
  if (folder.files(/^(?:bun\.lockb?|bunfig\.toml)$/).length === 0 && !folder.dependsOn('@types/bun'))
    return undefined;
  return `Bun runs the compiled output, and the compiler needs Node. Add to the scripts of package.json:

  "build": "${BUILD}",
  "start": "bun run build && bun dist/index.js"
`;
}

const DENO_TSCONFIG = `
Save this as tsconfig.build.json. It leaves type errors to \`deno check\`:

  {
    "compilerOptions": { "module": "nodenext", "allowImportingTsExtensions": true, "noCheck": true },
    "exclude": ["dist", "**/*_test.ts", "**/*.test.ts"]
  }
`;

export function forDeno(folder: Folder): string | undefined {
  const [name] = folder.files(/^deno\.jsonc?$/);
  if (!name) return undefined;
  if (folder.text(name).includes('tsconfig.build.json')) return `${folder.path(name)} already has the build.`;
  return `Deno runs the compiled output, and the compiler needs Node. Add to the tasks of ${folder.path(name)}:

  "build": "node node_modules/toolwright/dist/plugin/cli/main.js build -p tsconfig.build.json --outDir dist",
  "start": "deno task build && deno run dist/main.js"
${DENO_TSCONFIG}`;
}
