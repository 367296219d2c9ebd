import type { Toolbox } from '../../runtime/toolbox.js';
import { importWithTools } from '../register/install.js';
import { requireFile, UsageError } from './command.js';

/** The default export of a user's TypeScript or JavaScript file. */
export async function loadToolbox(file: string, reportTo?: number): Promise<Toolbox> {
  requireFile(file);
  const { default: box } = (await importWithTools(file, reportTo)) as { default?: Partial<Toolbox> };
  // By shape, as the file may use another copy of the package.
  if (typeof box?.run !== 'function' || !Array.isArray(box.tools)) {
    throw new UsageError(`${file} must export a toolbox by default: export default new Toolbox({ tools }).`);
  }
  return box as Toolbox;
}
