import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Manifest } from '../../runtime/manifest.js';
import type { Catalogue } from './api.js';
import { catalogueOfManifest } from './catalogue.js';

/** The Tools view as one page that needs no script and no network. */
export function exportedPage(manifest: Manifest): string {
  // The build bundles this module with React, which is no dependency of the package.
  const { render } = createRequire(import.meta.url)('./page/static.cjs') as {
    render: (catalogue: Catalogue) => string;
  };
  // React quotes attributes with double quotes, so an apostrophe can stand as written, where a search finds it.
  const body = render(catalogueOfManifest(manifest)).replaceAll('&#x27;', "'");
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tools</title><style>${readFileSync(new URL('page/style.css', import.meta.url), 'utf8')}</style></head>
<body>${body}</body></html>
`;
}
