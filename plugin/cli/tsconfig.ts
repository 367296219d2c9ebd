import { findUp } from '../../transformer/project/locate.js';
import { refuseSource, UsageError } from './command.js';

/** What `-p` names, or else the nearest tsconfig. */
export function tsconfigOf(project: string | undefined): string {
  refuseSource(project);
  const tsconfig = project ?? findUp(process.cwd(), 'tsconfig.json');
  if (tsconfig) return tsconfig;
  throw new UsageError(
    'There is no tsconfig.json here or above. Make one with "npx tsc --init", or name one with -p.',
  );
}
