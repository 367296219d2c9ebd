import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Global setup: one folder holds every project that a test run writes. */
export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'toolwright-'));
  project.provide('scratch', scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
