import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
// This is the part of `atomically` that retries. The whole would take over the signals of any program that loads it.
import fs from 'stubborn-fs';

/** Windows refuses to replace a file while another program, such as a virus scanner, has it open. */
const PATIENCE_MS = 2000;

/** Writes by a rename, so that a reader never sees half a file. */
export function replaceFile(path: string, data: string | Buffer): void {
  const temporary = `${path}.${randomUUID()}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(temporary, data);
    fs.retry.renameSync({ timeout: PATIENCE_MS })(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
