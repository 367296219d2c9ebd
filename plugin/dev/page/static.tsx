import { renderToStaticMarkup } from 'react-dom/server';
import type { Catalogue } from '../api.js';
import { ToolsView } from './tools.js';

export function render(catalogue: Catalogue): string {
  return renderToStaticMarkup(
    <main>
      <ToolsView catalogue={catalogue} />
    </main>,
  );
}
