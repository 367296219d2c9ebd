// Tries a migration before it is shown: each file is compiled, each input compared with zod's, and the project type-checked.

import { basename, dirname } from 'node:path';
import type { SourceFile } from 'typescript/ast';
import type { ManifestTool } from '../../../runtime/manifest.js';
import { groupBy } from '../../../transformer/group.js';
import { Compiler, isError } from '../../../transformer/index.js';
import type { Plan } from './plan.js';
import type { Project } from './project.js';
import { rewrite, type Rewritten } from './rewrite.js';
import { differenceOf, type Shape, shapeOf } from './shape.js';

interface Fault {
  /** Absent where the fault is not in the new code of one tool. */
  readonly owner: Plan | undefined;
  readonly reason: string;
}

export interface Verified {
  readonly plans: readonly Plan[];
  readonly rejected: ReadonlyMap<Plan, string>;
  readonly texts: ReadonlyMap<string, string>;
}

/** The tools that pass together. One that fails with an adapter is tried again with the SDK's own declaration. */
export function verify(project: Project, all: readonly Plan[]): Verified {
  const compiler = new Compiler({
    directory: dirname(all[0]!.file.fileName),
    tsconfig: project.tsconfig,
    cache: false,
  });
  const rejected = new Map<Plan, string>();
  const compiled = new Map<string, Fault[]>();

  function rewriteAll(plans: readonly Plan[]): [SourceFile, Plan[], Rewritten][] {
    const files = groupBy(
      all.filter((plan) => plans.includes(plan)),
      ({ file }) => file,
    );
    return [...files].map(([file, own]) => [file, own, rewrite(project, file, own)]);
  }

  function faultsOf(plans: readonly Plan[]): Fault[] {
    const files = rewriteAll(plans);
    const faults = files.flatMap(([{ fileName }, own, rewritten]) => {
      const key = `${fileName}\0${rewritten.text}`;
      if (!compiled.has(key)) compiled.set(key, compileFaults(compiler, fileName, own, rewritten));
      return compiled.get(key)!;
    });
    if (faults[0]) return faults;
    const byPath = new Map<string, Rewritten>(
      files.map(([{ fileName }, , rewritten]) => [fileName, rewritten]),
    );
    return project
      .newFaults(new Map([...byPath].map(([path, { text }]) => [path, text])))
      .map(({ path, start, text }) => ({
        owner: byPath.get(path)?.ownerAt(start),
        reason: `${basename(path)} would not type-check: ${text.replace(/\.$/, '')}`,
      }));
  }

  function stepBack(plan: Plan, reason: string): void {
    if (plan.keepsDeclaration) rejected.set(plan, reason);
    else plan.keepsDeclaration = `with an adapter, ${reason}`;
  }

  /** Those of `tried` that pass beside `passed`. A fault that names no tool is traced by halving. */
  function sift(passed: readonly Plan[], tried: readonly Plan[]): Plan[] {
    const left = tried.filter((plan) => !rejected.has(plan));
    const faults = left[0] ? faultsOf([...passed, ...left]) : [];
    if (!faults[0]) return left;
    const blamed = groupBy(
      faults.filter(({ owner }) => owner && left.includes(owner)),
      ({ owner }) => owner!,
    );
    if (blamed.size === 0 && left[1]) {
      const half = Math.ceil(left.length / 2);
      const first = sift(passed, left.slice(0, half));
      return [...first, ...sift([...passed, ...first], left.slice(half))];
    }
    if (blamed.size === 0) stepBack(left[0]!, faults[0].reason);
    for (const [plan, [fault]] of blamed) stepBack(plan, fault!.reason);
    return sift(passed, left);
  }

  try {
    const plans = sift([], all);
    return {
      plans,
      rejected,
      texts: new Map(rewriteAll(plans).map(([file, , { text }]) => [file.fileName, text])),
    };
  } finally {
    compiler.close();
  }
}

function compileFaults(
  compiler: Compiler,
  path: string,
  plans: readonly Plan[],
  rewritten: Rewritten,
): Fault[] {
  const { diagnostics, manifest } = compiler.withUnsaved({ path, text: rewritten.text });
  const errors = diagnostics.filter((one) => isError(one) && one.location.source.path === path);
  if (errors[0]) {
    return errors.map(({ code, message, location }) => ({
      owner: rewritten.ownerAt(location.start),
      reason: `the build would fail with ${code}: ${message.replace(/\.$/, '')}`,
    }));
  }
  const entries = manifest.tools.filter(({ id }) => `/${id}`.includes(`/${basename(path)}#`));
  return plans.flatMap((owner) => {
    const namesakes = entries.filter(({ name }) => name === owner.name);
    const differences = namesakes.map((entry) => differenceFrom(owner, entry));
    const match = namesakes[differences.indexOf(undefined)];
    if (!match) return { owner, reason: differences[0] ?? 'the build would not find the new tool' };
    entries.splice(entries.indexOf(match), 1);
    return [];
  });
}

function differenceFrom({ input, description = '' }: Plan, entry: ManifestTool): string | undefined {
  if (entry.description !== description) return 'its description would change';
  const typed = shapeOf(entry.inputSchema);
  // A parameter's own initializer is now published as the default that it always was.
  const fields = [...(typed.properties ?? [])].map(([key, field]): [string, Shape] => {
    const { default: _value, ...bare } = field;
    return [key, 'default' in (input.shape.properties!.get(key) ?? {}) ? field : bare];
  });
  return differenceOf(
    { ...input.shape, description: undefined },
    { ...typed, description: undefined, properties: new Map(fields) },
  );
}
