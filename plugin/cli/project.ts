import { type Target, TARGETS } from '../../runtime/schema/dialects/index.js';
import { suggest } from '../../transformer/diagnostics/suggest.js';
import { type Compilation, Compiler, formatDiagnostic, isError } from '../../transformer/index.js';
import { UsageError } from './command.js';
import { tsconfigOf } from './tsconfig.js';
import { counted } from './views/words.js';

export interface ProjectFlags {
  readonly project?: string | undefined;
  readonly target?: readonly string[] | undefined;
}

export function targetsOf({ target = [] }: ProjectFlags): Target[] {
  return target
    .flatMap((names) => names.split(','))
    .map((name) => {
      const known = TARGETS.find((one) => one === name);
      if (!known) throw new UsageError(`Unknown target "${name}". ${suggest(name, TARGETS, '')}`);
      return known;
    });
}

/** Compiles the project's tools and prints the diagnostics. Gives nothing if one is an error. */
export function compileProject(flags: ProjectFlags): Compilation | undefined {
  const compiler = new Compiler({ tsconfig: tsconfigOf(flags.project), targets: targetsOf(flags) });
  try {
    const compilation = compiler.compile();
    for (const diagnostic of compilation.diagnostics)
      console.error(`${formatDiagnostic(diagnostic, process.cwd())}\n`);
    if (!compilation.hasErrors) return compilation;
    console.error(`Found ${counted(compilation.diagnostics.filter(isError).length, 'error')}.`);
    return undefined;
  } finally {
    compiler.close();
  }
}
