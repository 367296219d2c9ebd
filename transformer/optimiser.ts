import { setFlagsFromString } from 'node:v8';

/** How much a function must run before V8 optimises it, by version of Node. V8 cannot be asked for a flag's value. */
const THRESHOLDS: Readonly<Record<number, { flag: string; usual: number; raised: number }>> = {
  20: { flag: '--interrupt-budget', usual: 67_584, raised: 600_000 },
  22: { flag: '--invocation-count-for-turbofan', usual: 3000, raised: 12_000 },
  24: { flag: '--invocation-count-for-maglev', usual: 400, raised: 10_000 },
  26: { flag: '--invocation-count-for-maglev', usual: 400, raised: 10_000 },
};

let isRaised = false;

/**
 * Makes V8 wait longer before it optimises a function, while `work` runs. In a build, most of what it optimises is nearly
 * done running, and that effort is up to a third of the CPU time. The flag is the whole process's, so it is put back before
 * the host's code runs again, and left alone if the host was started with it.
 */
export function optimisingLater<T>(work: () => T): T {
  const threshold = THRESHOLDS[Number.parseInt(process.versions.node)];
  if (!threshold || isRaised) return work();
  const { flag, usual, raised } = threshold;
  if (process.execArgv.some((one) => one.replaceAll('_', '-').startsWith(flag))) return work();
  setFlagsFromString(`${flag}=${raised}`);
  isRaised = true;
  try {
    return work();
  } finally {
    isRaised = false;
    setFlagsFromString(`${flag}=${usual}`);
  }
}
