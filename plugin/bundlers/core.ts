// What the hosts that unplugin serves have in common.

import type { UnpluginBuildContext, UnpluginOptions } from 'unplugin';
import { withInlineMap } from '../strip-types.js';
import type { ToolBuild } from '../tool-build.js';

export const NAME = 'toolwright';

/** With these queries a file is imported as text or as an address, not as a module. */
const NOT_CODE = /\?(?:.*&)?(?:raw|url|inline|worker|sharedworker)(?:&|$)/;

export interface Host<Context> {
  readonly build: () => ToolBuild;
  /** Called for each script; `false` leaves it as it is. */
  readonly before?: (context: Context, path: string) => boolean;
  /** Whether the next step looks for a source map only in the code. */
  readonly needsInlineMap?: (context: Context) => boolean;
  /** Called after each that may declare tools. */
  readonly after: (context: Context) => void;
}

export function corePlugin<Context = UnpluginBuildContext>(host: Host<Context>): UnpluginOptions {
  // Types must still be there, so this runs first wherever the user put it in the list.
  const transform: UnpluginOptions['transform'] & { order: 'pre' } = {
    order: 'pre',
    // A component's script is not compiled, but is checked for markers.
    filter: { id: { include: /\.[cm]?[jt]sx?(?:\?|$)|\.(?:vue|svelte|astro)$/, exclude: NOT_CODE } },
    handler(code, id) {
      const path = id.split('?')[0]!;
      if (path.includes('\0') || host.before?.(this as Context, path) === false) return undefined;
      const result = host.build().transform(path, code);
      if (!result) return undefined;
      host.after(this as Context);
      if (result.kind !== 'edited') return undefined;
      const edited = host.needsInlineMap?.(this as Context) ? withInlineMap(path, result) : result.code;
      return { code: edited, map: result.map, meta: { [NAME]: true } };
    },
  };
  return { name: NAME, enforce: 'pre', transform };
}
