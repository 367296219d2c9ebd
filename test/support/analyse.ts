import { Compiler } from '../../dist/transformer/index.js';
import { createProject } from './project.js';

/** Every marker and helper, so that samples need no import line of their own. */
export const imports =
  "import { toolify, toolset, toolOutput, dependsOnTool, dependsOnAgent, dependsOnPrivateData, dependsOnInterrupt, dependsOnAwaitFor, dependsOnReevaluate, requiresProducerReference, precondition, dryRunCapable, DryRunOutcome, PermissionFlag, PermissionSet, Toolbox, type ToolContext } from 'toolwright';\n";

/** Runs the compiler alone over a project of these files. */
export function analyse(files: Record<string, string>, options = {}) {
  const root = createProject(files);
  const compiler = new Compiler({ directory: root, ...options });
  try {
    return { root, ...compiler.compile() };
  } finally {
    compiler.close();
  }
}
