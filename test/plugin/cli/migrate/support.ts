import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { toolwright } from '../../../support/cli.js';
import { compilerOptions, createProject } from '../../../support/project.js';

const PACKAGES = ['ai', 'zod', '@openai/agents', '@modelcontextprotocol/sdk', '@modelcontextprotocol/server'];

/** A project with the SDKs, in which a constant or an import that is left unused is an error. */
export function projectOf(files: Record<string, string>) {
  const tsconfig = JSON.stringify({
    compilerOptions: { ...compilerOptions, lib: ['es2023', 'dom'], noUnusedLocals: true },
  });
  return createProject({ 'tsconfig.json': tsconfig, ...files }, PACKAGES);
}

export function migrate(root: string, ...args: string[]) {
  const { status, stdout, stderr } = toolwright(['migrate', ...args], root);
  expect([status, stderr]).toEqual([0, '']);
  return stdout;
}

export const fixture = (path: string) => readFileSync(join(import.meta.dirname, 'fixtures', path), 'utf8');

/** The entries of one section of the summary, by tool. */
export function section(summary: string, title: string) {
  const lines =
    summary
      .split('\n\n')
      .find((text) => text.startsWith(title))
      ?.split('\n')
      .slice(1) ?? [];
  return lines.map((line) => /^ {2}.+?:\d+ ([^:]+)(?:: (.*))?$/.exec(line)!.slice(1));
}

export function toolsIn(root: string) {
  const { status, stdout, stderr } = toolwright(['manifest'], root);
  expect(status, stderr).toBe(0);
  return Object.fromEntries(JSON.parse(stdout).tools.map((tool) => [tool.name, tool]));
}
