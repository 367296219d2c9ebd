import { parse, PROJECT_OPTION, TARGET_OPTION } from '../command.js';
import { compileProject } from '../project.js';

export function run(args: string[]): number {
  const compilation = compileProject(parse(args, { ...PROJECT_OPTION, ...TARGET_OPTION }).values);
  if (compilation) process.stdout.write(compilation.manifestText);
  return compilation ? 0 : 1;
}
