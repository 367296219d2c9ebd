import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const worker = (name) => fileURLToPath(new URL(`../workers/${name}.js`, import.meta.url));

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Runs a script in a new process, and gives the figures that it prints last, with the wall time. */
export function runOnce(args) {
  const start = performance.now();
  const output = execFileSync(process.execPath, args.map(String), {
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: 'pipe',
  });
  return { wall: performance.now() - start, ...JSON.parse(output.trim().split('\n').at(-1)) };
}

/** The contenders take turns, so that a busy moment falls on all alike. Gives the median of each figure. */
export function interleaved(contenders, rounds) {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (const [name, args] of Object.entries(contenders)) runs[name].push(runOnce(args));
  }
  const medians = (all) =>
    Object.fromEntries(Object.keys(all[0]).map((key) => [key, median(all.map((run) => run[key]))]));
  return Object.fromEntries(Object.entries(runs).map(([name, all]) => [name, medians(all)]));
}

export function table(title, results) {
  const rounded = (figures) =>
    Object.fromEntries(Object.entries(figures).map(([key, value]) => [key, Number(value.toPrecision(3))]));
  console.log(`\n${title}`);
  console.table(
    Object.fromEntries(Object.entries(results).map(([name, figures]) => [name, rounded(figures)])),
  );
}

/** Prints a comparison that has no target. */
export function compare(what, ratio) {
  console.log(`         ${what}: ${ratio.toPrecision(3)}`);
}

export function target(what, ratio, limit) {
  console.log(
    `  ${ratio <= limit ? 'met   ' : 'MISSED'} ${what}: ${ratio.toPrecision(3)} (at most ${limit})`,
  );
}
