import { build } from '../../build/index.js';
import { parse, PROJECT_OPTION, TARGET_OPTION } from '../command.js';
import { targetsOf } from '../project.js';
import { tsconfigOf } from '../tsconfig.js';

export function run(args: string[]): Promise<number> {
  const { values } = parse(args, {
    ...PROJECT_OPTION,
    ...TARGET_OPTION,
    outDir: { type: 'string' },
    watch: { type: 'boolean', short: 'w' },
  });
  return build({
    project: tsconfigOf(values.project),
    outDir: values.outDir,
    watch: values.watch,
    targets: targetsOf(values),
  });
}
