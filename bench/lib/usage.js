import { readdirSync, readFileSync } from 'node:fs';

const TICK_MS = 10;

function childrenOf(pid) {
  return readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean),
  );
}

/** The CPU time and peak memory of each child process that is alive now. This needs Linux. */
export function childUsage() {
  return childrenOf(process.pid).map((pid) => {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0;
    return { cpu: (Number(user) + Number(system)) * TICK_MS, memory: Number(peak) / 1024 };
  });
}

/** The CPU time of the child processes that have ended. */
export function endedChildrenCpu() {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * TICK_MS;
}

/** Prints what this process and those children have used, for the parent to read. */
export function report(figures = {}, children = []) {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const all = [{ cpu: (userCPUTime + systemCPUTime) / 1000, memory: maxRSS / 1024 }, ...children];
  const total = (key) => all.reduce((sum, usage) => sum + usage[key], 0);
  console.log(JSON.stringify({ cpu: total('cpu'), memory: total('memory'), ...figures }));
}
