// The migration of one project: find the tools, plan each, and keep those that pass the checks. Nothing is written here.

import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { UsageError } from '../command.js';
import { projectNeedsOf } from './adapters.js';
import { isMigrated, type Plan, planOf } from './plan.js';
import { Project } from './project.js';
import { Reason } from './reason.js';
import { type Site, sitesIn, unresolvedSdkIn } from './sites.js';
import { isDestructive } from './tool-text.js';
import { verify } from './verify.js';

export interface Change {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

export interface Outcome {
  readonly path: string;
  readonly line: number;
  readonly name: string;
  /** Why the tool is left as it is. */
  readonly reason?: string | undefined;
  readonly keepsDeclaration?: string | undefined;
  /** No hint says what it may do, so it was given `write`. */
  readonly lacksHints?: boolean;
  readonly notes?: readonly string[];
}

export interface Migration {
  readonly changes: readonly Change[];
  readonly outcomes: readonly Outcome[];
  /** The files whose tools could not be seen, as the SDK that they import is not installed. */
  readonly unread: readonly { readonly path: string; readonly missing: string }[];
}

export async function migrate(tsconfig: string | undefined, paths: readonly string[]): Promise<Migration> {
  const project = new Project(tsconfig, paths);
  try {
    const files = paths.map((path) => project.file(path));
    const unread = files.flatMap((file) => {
      const missing = unresolvedSdkIn(project, file);
      return missing ? { path: file.fileName, missing } : [];
    });
    const sites = files
      .flatMap((file) => sitesIn(project, file))
      .filter((site) => !isMigrated(project, site));
    const needs = sites.some(({ sdk }) => sdk === 'ai') ? projectNeedsOf(project) : undefined;
    const plans: Plan[] = [];
    const outcomes: Outcome[] = [];
    for (const site of sites) {
      try {
        if (!isUtf8(readFileSync(site.file.fileName))) throw new Reason('its file is not saved as UTF-8');
        plans.push(await planOf(project, site, needs));
      } catch (error) {
        if (!(error instanceof Reason)) throw error;
        outcomes.push({ ...placeOf(site), reason: error.message });
      }
    }
    if (!plans[0]) return { changes: [], outcomes, unread };
    requireToolwright(plans[0].file.fileName);
    const verified = verify(project, plans);
    for (const [plan, reason] of verified.rejected) outcomes.push({ ...placeOf(plan), reason });
    outcomes.push(...verified.plans.map(outcomeOf));
    const changes = [...verified.texts].map(([path, text]) => {
      const before = readFileSync(path, 'utf8');
      return { path, before, after: (before.startsWith('\uFEFF') ? '\uFEFF' : '') + text };
    });
    return { changes, outcomes, unread };
  } finally {
    project.close();
  }
}

function requireToolwright(path: string): void {
  try {
    createRequire(path).resolve('toolwright/package.json');
  } catch {
    throw new UsageError(
      `The new code is compiled before it is shown, so ${dirname(path)} needs the package: npm install toolwright`,
    );
  }
}

function placeOf({ file, call, label }: Site): Outcome {
  return { path: file.fileName, line: file.text.slice(0, call.getStart()).split('\n').length, name: label };
}

function outcomeOf(plan: Plan): Outcome {
  const { hints, keepsDeclaration, input } = plan;
  const asks =
    "it is destructive, and runs without approval as before; take `destructive: 'allow'` off its toolbox to ask";
  return {
    ...placeOf(plan),
    keepsDeclaration,
    lacksHints: hints.readOnlyHint === undefined && hints.destructiveHint === undefined,
    notes: [...input.notes, ...(isDestructive(plan) ? [asks] : [])],
  };
}
