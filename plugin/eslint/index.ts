import { createRequire } from 'node:module';
import type { Diagnostic } from '../../transformer/index.js';
import type { Context, Plugin, Rule, Suggestion } from './api.js';
import { correctionOf } from './corrections.js';
import { findingsFor } from './projects.js';

function ruleFor(severity: 'error' | 'warning'): Rule {
  return {
    meta: {
      type: 'problem',
      docs: { description: `Report the ${severity}s that Toolwright's compiler finds in tools.` },
      hasSuggestions: true,
      schema: [],
    },
    create: (context) => ({ Program: () => report(context, severity) }),
  };
}

function report(context: Context, severity: 'error' | 'warning'): void {
  for (const { diagnostic, elsewhere } of findingsFor(context, severity)) {
    if (diagnostic.severity !== severity) continue;
    const { code, message, fix, location } = diagnostic;
    const { start, end } = elsewhere ? { start: 0, end: 0 } : location;
    context.report({
      message: `${elsewhere ? `${elsewhere}: ` : ''}${code}: ${message} ${fix}`,
      loc: { start: context.sourceCode.getLocFromIndex(start), end: context.sourceCode.getLocFromIndex(end) },
      suggest: elsewhere ? [] : suggestionsFor(diagnostic),
    });
  }
}

function suggestionsFor(diagnostic: Diagnostic): Suggestion[] {
  const correction = correctionOf(diagnostic);
  if (correction) {
    const { title, start, end, text } = correction;
    return [{ desc: title, fix: () => ({ range: [start, end], text }) }];
  }
  return (diagnostic.remedies ?? []).map(({ title, insertions }) => ({
    desc: title,
    fix: () => insertions.map(({ at, text }) => ({ range: [at, at], text })),
  }));
}

const { version } = createRequire(import.meta.url)('toolwright/package.json') as { version: string };

const plugins: Record<string, object> = {};

/** `recommended` reports each of the compiler's diagnostics, at the severity that a build gives it. */
export const configs: Plugin['configs'] = {
  recommended: {
    name: 'toolwright/recommended',
    plugins,
    rules: { 'toolwright/errors': 'error', 'toolwright/warnings': 'warn' },
  },
};

/** The Toolwright plugin for ESLint and oxlint. */
const plugin: Plugin = {
  meta: { name: 'toolwright', version },
  rules: { errors: ruleFor('error'), warnings: ruleFor('warning') },
  configs,
};

plugins.toolwright = plugin;

export default plugin;
