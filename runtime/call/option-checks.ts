import type { RunOptions } from '../host.js';
import type { ToolboxOptions } from '../toolbox-options.js';

export function checkToolboxOptions(options: ToolboxOptions): void {
  const { store, middleware = [], limits, approvalTtlMs, maxConcurrency } = options;
  refuseStrayDryRun(options, /^dry.?run$/i);
  if (Array.isArray(options)) throw new TypeError('Give the tools as { tools }.');
  if (store && typeof store !== 'object')
    throw new TypeError('store must be a Store, such as memoryStore().');
  for (const name of ['destructive', 'untrusted'] as const) {
    if (!['ask', 'allow', 'deny'].includes(options[name] ?? 'ask'))
      throw new TypeError(`${name} must be 'ask', 'allow' or 'deny'.`);
  }
  if (!Array.isArray(middleware) || middleware.some((wrap) => typeof wrap !== 'function'))
    throw new TypeError('middleware must be an array of functions, each (call, next) => result.');
  checkCounts({ ...limits, approvalTtlMs, maxConcurrency });
}

export function checkRunOptions(options: RunOptions): void {
  refuseStrayDryRun(options, /^(?!dryRun)[dD]ry.?[rR]un$/);
  if (typeof (options.answeredBy ?? '') !== 'string') throw new TypeError('answeredBy must be a string.');
  checkCounts({ maxConcurrency: options.maxConcurrency });
}

export function checkCounts(counts: Readonly<Record<string, number | undefined>>): void {
  for (const name in counts) {
    const value = counts[name] ?? Infinity;
    if (value !== Infinity && !(Number.isInteger(value) && value > 0))
      throw new TypeError(`${name} must be a whole number above zero.`);
  }
}

/** Throws on a dry-run option in a place where it has no effect. Ignoring it would let tools act for real. */
function refuseStrayDryRun(options: object, stray: RegExp): void {
  for (const name in options) {
    if (options[name as keyof object] && stray.test(name))
      throw new TypeError(`${name} does nothing here. Give dryRun to a call or a run.`);
  }
}
