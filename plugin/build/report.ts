import {
  DiagnosticCategory,
  formatDiagnostics,
  formatDiagnosticsWithColorAndContext,
  type API,
  type Diagnostic as TsDiagnostic,
  sortAndDeduplicateDiagnostics,
} from 'typescript/sync';
import { type Diagnostic, formatDiagnostic, isError } from '../../transformer/index.js';

/** What one build has to say. A project is compiled with those it refers to, so a message is kept only once. */
export class Report {
  readonly #api: API;
  readonly #isErrorByText = new Map<string, boolean>();

  constructor(api: API) {
    this.#api = api;
  }

  print(): void {
    for (const text of this.#isErrorByText.keys()) console.error(`${text}\n`);
  }

  get summary(): string {
    return `Found ${this.errorCount} ${this.errorCount === 1 ? 'error' : 'errors'}.`;
  }

  get errorCount(): number {
    return [...this.#isErrorByText.values()].filter(Boolean).length;
  }

  addTypeScript(diagnostics: readonly TsDiagnostic[]): void {
    const format = process.stderr.hasColors?.() ? formatDiagnosticsWithColorAndContext : formatDiagnostics;
    for (const one of sortAndDeduplicateDiagnostics(diagnostics))
      this.#isErrorByText.set(format([one], this.#api).trimEnd(), one.category === DiagnosticCategory.Error);
  }

  addToolwright(diagnostics: readonly Diagnostic[]): void {
    for (const one of diagnostics)
      this.#isErrorByText.set(formatDiagnostic(one, process.cwd()), isError(one));
  }

  addError(text: string): void {
    this.#isErrorByText.set(`error: ${text}`, true);
  }

  addNote(text: string): void {
    this.#isErrorByText.set(text, false);
  }
}
