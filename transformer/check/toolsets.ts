import type { ClassSite } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';

export function checkToolsets(classes: readonly ClassSite[]): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  const bases = new Set(classes.flatMap(({ toolset }) => toolset?.bases ?? []));
  for (const { toolset, needsToolset, anchor } of classes) {
    if (needsToolset && !bases.has(anchor)) {
      diagnostics.push(
        diagnostic('misplaced_marker', needsToolset, {
          marker: 'This marker',
          problem: 'is on a method of a class that is not a toolset, and that no toolset extends',
          advice: 'Add @toolset to the class, or make the class abstract.',
        }),
      );
    }
    const names = new Set<string>();
    for (const { name } of toolset?.tools ?? []) {
      if (names.has(name.value))
        diagnostics.push(
          diagnostic('duplicate_name', name.location, { toolset: toolset!.name, name: name.value }),
        );
      names.add(name.value);
    }
  }
  return diagnostics;
}
