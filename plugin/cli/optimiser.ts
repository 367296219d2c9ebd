import { setFlagsFromString } from 'node:v8';

/** By major version of Node. Later ones optimise in cheaper steps, and gain nothing. */
const FLAGS: Readonly<Record<number, string>> = {
  20: '--interrupt-budget=600000',
  22: '--invocation-count-for-turbofan=12000',
};

/**
 * Makes V8 wait about four times as long before it optimises a function. In a build, most of what it optimises is nearly
 * done running, and that effort is a quarter of the CPU time. A flag holds for the whole process, so this is only for a
 * command that runs none of the user's code.
 */
export function postponeOptimising(): void {
  const flag = FLAGS[Number.parseInt(process.versions.node)];
  if (flag) setFlagsFromString(flag);
}
