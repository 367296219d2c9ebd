import { parse, PROJECT_OPTION, TARGET_OPTION } from '../command.js';
import { compileProject } from '../project.js';
import { counted } from '../views/words.js';

export function run(args: string[]): number {
  const compilation = compileProject(parse(args, { ...PROJECT_OPTION, ...TARGET_OPTION }).values);
  if (!compilation) return 1;
  const { manifest, diagnostics } = compilation;
  const warnings = diagnostics.length > 0 ? `, ${counted(diagnostics.length, 'warning')}` : '';
  console.log(`Checked ${counted(manifest.tools.length, 'tool')}: no errors${warnings}.`);
  return 0;
}
