// Holds what a tool declares against what its body does.

import { basename } from 'node:path';
import type { Effect, ManifestTool } from '../../runtime/manifest.js';
import type { CallChain, OptionSlot, ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic, type Remedy } from '../diagnostics/diagnostic.js';
import { positionOf } from '../diagnostics/format.js';

const WRITES: Readonly<Partial<Record<Effect, string>>> = {
  file_write: 'writes a file',
  database_write: 'writes to a database',
  http_write: 'sends an HTTP request that may write',
  process: 'starts a process',
};

export function isWrite(effect: Effect): boolean {
  return effect in WRITES;
}

function chainText(tool: string, chain: CallChain): string {
  const steps = chain.map(
    ({ name, location }) => `${name} (${basename(location.source.path)}:${positionOf(location).line})`,
  );
  return [tool, ...steps].join(' → ');
}

/** Only the author knows which of the two is true, so neither is applied unasked. */
function remediesAt({ at, before, after, others }: OptionSlot): Remedy[] {
  return (['write', 'read'] as const).map((permission) => {
    const option = `permissions: ['${permission}']`;
    return {
      title: `Declare that the tool ${permission === 'read' ? 'only reads' : 'writes'}: ${option}`,
      insertions: [...others, { at, text: before + option + after }],
    };
  });
}

export function checkEffects(
  declaration: Pick<ToolDeclaration, 'name' | 'behaviour' | 'declaresPermissions' | 'optionSlot'>,
): Diagnostic[] {
  const { name, behaviour, declaresPermissions, optionSlot } = declaration;
  const tool = name.value;
  // The first calls may be those of a wrapper in another file, which many tools share.
  const placeOf = (chain: CallChain): Diagnostic['location'] =>
    chain.find(({ location }) => location.source.path === name.location.source.path)?.location ??
    name.location;
  const diagnostics = [...behaviour.logged].map(([arg, chain]) =>
    diagnostic('secret_logged', placeOf(chain), { tool, arg, chain: chainText(tool, chain) }),
  );
  // Only one write is reported, as the same fix covers them all.
  const [effect, chain = behaviour.mayWrite] = [...behaviour.effects].findLast(([one]) => isWrite(one)) ?? [];
  if (chain && !declaresPermissions) {
    const location = placeOf(chain);
    const does = effect ? WRITES[effect]! : 'makes a call that the build cannot follow, which may write';
    diagnostics.push({
      ...diagnostic('undeclared_effect', location, { tool, does, chain: chainText(tool, chain) }),
      ...(optionSlot?.path === location.source.path && { remedies: remediesAt(optionSlot) }),
    });
  }
  return diagnostics;
}

export function checkFetchedText({ name }: ToolDeclaration, entry: ManifestTool): Diagnostic[] {
  const isUnmarked = entry.returnsFetchedText && entry.untrusted === undefined;
  return isUnmarked ? [diagnostic('fetched_text', name.location, { tool: name.value })] : [];
}
