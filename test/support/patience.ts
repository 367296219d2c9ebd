/** For `vi.waitFor`: long enough for a busy machine. */
export const PATIENCE = { timeout: 40_000, interval: 50 };
