// The kernel's work for the parameters that a tool or a person fills. A build that sees no such edge leaves this out.

import type { ToolData } from '../compiled.js';
import { formatIssues } from '../schema/issues.js';
import { type Fields, isObject } from '../schema/kinds.js';
import { checkInjected, projectResult } from '../schema/results.js';
import { Rule } from '../schema/rule.js';
import type { JsonSchema } from '../schema/schema.js';
import { placeholder } from '../secrets/finder.js';
import { passwordsOf } from '../secrets/passwords.js';
import type { Sealed } from '../secrets/sealed.js';
import { identityOf, seal } from '../secrets/sealing.js';
import type { Vault } from '../secrets/vault.js';
import type { ToolGraph } from '../tool/graph.js';
import {
  alternativesOf,
  inputsOf,
  isHandleList,
  RESULT_HANDLE,
  takesHandles,
  USE_RESULTS,
  waysToName,
} from '../tool/inputs.js';
import { isRepeatable, type RegisteredTool } from '../tool/registered-tool.js';
import { type Admission, type Ending, failure, type Job, type NamedInput, type Question } from './job.js';
import { failureOf } from './output.js';
import { convert } from './typed-answers.js';

/** What a call names, and in `args` the arguments that are left for the body. */
export type Named = Pick<Admission, 'inputs' | 'useResults'> & { readonly args: object };

const all = { readNames, isSameInput, questionsOf, convert, conceal, passwordsOf, inject };

export const edges = all as typeof all | undefined;

/** Gives a string that says what is wrong, if anything is. `readFor` reads the arguments that are meant for a producer. */
function readNames(
  graph: ToolGraph,
  name: string,
  args: object,
  vault: Vault,
  readFor: (producer: string, value: unknown) => Admission | string,
): Named | string {
  function take(key: string): unknown {
    let value: unknown;
    if (Object.hasOwn(args, key)) ({ [key]: value, ...args } = args as Fields);
    return value ?? undefined;
  }

  const useResults = takesHandles(graph, name) ? take(USE_RESULTS) : undefined;
  if (useResults !== undefined && !isHandleList(useResults))
    return `${USE_RESULTS}: expected an array of handles`;
  let inputs: NamedInput[] | undefined;
  const all = inputsOf(graph, name);
  for (const edge of all) {
    const value = take(edge.arg);
    if (value === undefined) continue;
    const text = typeof value === 'string' ? value : '';
    const fitting: NamedInput[] = [];
    let faults = '';
    for (const { arg, tool: producer } of alternativesOf(edge, all)) {
      // Some models write a nested object as JSON text.
      const isCall = isRepeatable(graph.entry(producer)) && (text[0] === '{' || isObject(value));
      const naming = isCall && readFor(producer, value);
      if (typeof naming === 'string') faults += `\n${naming}`;
      else if (naming || text.startsWith(`${producer}#`))
        fitting.push([arg, producer, naming || vault.redactText(text)]);
    }
    if (fitting[1]) return `${edge.arg} fits several tools. Call one, and pass its ${RESULT_HANDLE}.`;
    if (!fitting[0])
      return `${edge.arg} takes ${waysToName(edge, all, graph)}, and not the value itself.${faults}`;
    (inputs ??= []).push(fitting[0]);
  }
  return { args, inputs, useResults: useResults?.map((handle) => vault.redactText(handle)) };
}

/** Adds to `hidden` what producers, agents and people gave a job, or says why the job cannot have it. */
function inject(
  tool: RegisteredTool,
  job: Job,
  vault: Vault,
  hidden: Map<string, unknown>,
): Ending | undefined {
  try {
    for (const [arg, sealed] of job.injected) {
      const { schema, optional } = tool.spec.injected?.[arg] ?? { schema: {} };
      if (!sealed && optional) continue;
      const checked = checkInjected(schema, sealed ? vault.open(sealed) : undefined);
      if (checked.ok) hidden.set(arg, checked.value);
      else if (sealed || Object.keys(schema).length > 0) {
        const issues = vault.redactText(formatIssues(checked.issues));
        const message = `${tool.name} cannot use the value it was given for ${arg}:\n${issues}`;
        return { ...failure('dependency_failed', message), rejected: [arg] };
      }
    }
    return undefined;
  } catch (thrown) {
    return failureOf(thrown, vault);
  }
}

function isSameInput(schema: JsonSchema, a: Sealed, b: Sealed, vault: Vault): boolean {
  const rule = new Rule(schema);
  const declared = (result: Sealed): string =>
    identityOf(seal(projectResult(rule, vault.open(result)).value));
  try {
    return declared(a) === declared(b);
  } catch {
    // The old result held a private value that has been replaced since.
    return false;
  }
}

function questionsOf(
  { entry, injected }: Pick<ToolData, 'entry' | 'injected'>,
  vault: Vault,
): Omit<Question, 'id'>[] {
  return entry.dependencies.flatMap((edge) => {
    if (edge.kind !== 'interrupt') return [];
    const prompt = vault.redactText(edge.prompt);
    return { ...edge, kind: 'input', prompt, ...(injected?.[edge.arg]?.optional && { optional: true }) };
  });
}

/** Makes a password private. Only this run, in this process, can open what it returns. */
function conceal(vault: Vault, key: string, value: unknown): Sealed {
  passwordsOf(vault.keyring).add(key, value);
  vault.renew();
  const parts = [{ secret: null, form: 0, skip: 0 }];
  const sealed = { json: placeholder(key), marks: [{ path: [], parts }], scope: [key] };
  vault.keyring.originals.set(sealed, { plain: seal(value), vault });
  return sealed;
}
