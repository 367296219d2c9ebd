import type { Program } from 'typescript/sync';
import type { ModuleDeclarations } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { BodyReader, type Surroundings } from '../effects/index.js';
import { answer, each } from '../project/requests.js';
import { Symbols } from '../project/symbols.js';
import { TypeReader } from '../types/reader.js';
import { scanModule } from './module.js';
import { Roles } from './roles.js';

export interface ScanRequest extends Surroundings {
  readonly program: Program;
  readonly syntaxFastPath: boolean;
}

/** Larger batches need fewer round trips, and smaller ones leave less for the garbage collector to keep. */
const FILES_PER_BATCH = 8;

/** Scans files of one program side by side, so that their questions to the checker travel together. */
export function scanFiles(request: ScanRequest, paths: readonly string[]): ModuleDeclarations[] {
  if (paths.length === 0) return [];
  const { api, program, overlay, packages, syntaxFastPath } = request;
  const symbols = new Symbols(program);
  const shared = {
    symbols,
    packages,
    types: new TypeReader(api, program, overlay, symbols, packages, syntaxFastPath),
    roles: new Roles(symbols),
    bodies: new BodyReader(symbols, request),
  };
  const modules: ModuleDeclarations[] = [];
  for (let start = 0; start < paths.length; start += FILES_PER_BATCH) {
    const files = paths.slice(start, start + FILES_PER_BATCH).map((path) => program.getSourceFile(path)!);
    modules.push(
      ...answer(
        api,
        each(files, (file) => scanModule(shared, file)),
      ),
    );
  }
  overlay.close();
  const broken = new Map(
    program
      .getSyntacticDiagnostics(paths)
      .toReversed()
      .map((error) => [error.fileName as string, error]),
  );
  return modules.map((module) => {
    const error = broken.get(module.source.path);
    // A syntax error in a file without tools is left for the host to report.
    if (!error || module.sites.length + module.diagnostics.length === 0) return module;
    const location = { source: module.source, start: error.pos, end: error.end };
    return {
      ...module,
      diagnostics: [diagnostic('syntax_error', location, { problem: error.text }), ...module.diagnostics],
    };
  });
}
