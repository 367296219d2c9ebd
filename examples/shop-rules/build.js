import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import toolwright from 'toolwright/esbuild';

await build({
  absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
  entryPoints: ['src/demo.ts'],
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  sourcemap: true,
  plugins: [toolwright()],
});
