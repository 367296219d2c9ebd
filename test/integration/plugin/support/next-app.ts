/** What `create-next-app` writes, less its styles, with tools in a route and on a page. */
export const defaultApp = {
  'package.json': '{ "name": "app", "private": true }',
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      target: 'ES2017',
      lib: ['dom', 'dom.iterable', 'esnext'],
      allowJs: true,
      skipLibCheck: true,
      strict: true,
      noEmit: true,
      esModuleInterop: true,
      module: 'esnext',
      moduleResolution: 'bundler',
      resolveJsonModule: true,
      isolatedModules: true,
      jsx: 'react-jsx',
      incremental: true,
      plugins: [{ name: 'next' }],
      paths: { '@/*': ['./*'] },
    },
    include: [
      'next-env.d.ts',
      '**/*.ts',
      '**/*.tsx',
      '.next/types/**/*.ts',
      '.next/dev/types/**/*.ts',
      '**/*.mts',
    ],
    exclude: ['node_modules'],
  }),
  'next.config.ts': `import type { NextConfig } from 'next';
import { withToolwright } from 'toolwright/next';

const nextConfig: NextConfig = {};

export default withToolwright(nextConfig);`,
  'app/layout.tsx': `export default function Layout({ children }: { children: React.ReactNode }) {
  return <html lang="en"><body>{children}</body></html>;
}`,
  'app/page.tsx': `import { Toolbox, toolify } from 'toolwright';
/** Doubles. */
const double = toolify((n: number) => n * 2);
export default async function Page() {
  return <p>{\`twice is \${await new Toolbox({ tools: [double] }).call('double', { n: 21 })}\`}</p>;
}`,
  'app/tools/route.ts': `import { box } from '@/lib/shipping';
export const dynamic = 'force-static';
export const GET = () => Response.json(box.tools[0]!.inputSchema);`,
  'lib/shipping.ts': `import { Toolbox, toolify, toolset } from 'toolwright';
import type { Parcel } from '@/lib/parcel';

@toolset({ prefix: 'shipping' })
class Shipping {
  /** Sends a parcel. */
  @toolify
  send(parcel: Parcel, label?: Label) {
    return { parcel, label };
  }
}

export const box = new Toolbox({ tools: [new Shipping()] });`,
  'lib/parcel.ts': `import type { Speed } from './speed';\nexport interface Parcel { speed: Speed }`,
  'lib/speed.ts': `export type Speed = 'slow' | 'fast';`,
  'lib/label.d.ts': 'interface Label { text: string }',
};
