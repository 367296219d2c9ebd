import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Global setup: one folder holds every project that a test run writes. */
export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'toolwright-'));
  project.provide('scratch', scratch);
  // Removing it can take many seconds, in which Vitest must still be able to hear its last worker end.
  return () => rm(scratch, { recursive: true, force: true });
}
