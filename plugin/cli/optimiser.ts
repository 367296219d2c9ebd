import { setFlagsFromString } from 'node:v8';

/**
 * Makes V8 wait about eight times as long before it optimises a function. In a build, most of what it optimises is
 * nearly done running, and the effort is a quarter of the build's CPU time. A flag holds for the whole process, so this
 * is only for a command that runs none of the user's code.
 */
export function postponeOptimising(): void {
  const major = Number.parseInt(process.versions.node);
  // V8 prints an error for a flag that it does not know, so each is set only for the versions that are known to have it.
  if (major === 20) setFlagsFromString('--interrupt-budget=1000000');
  else if (major >= 22 && major <= 26) setFlagsFromString('--invocation-count-for-turbofan=24000');
}
