// One file with its tools migrated: where each piece of new code goes, and which toolbox each tool joins.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { isPlainlyParenthesized, type Writer } from './function-text.js';
import { importEdits } from './imports.js';
import { Leftovers } from './leftovers.js';
import { Names } from './names.js';
import type { Plan } from './plan.js';
import type { Project } from './project.js';
import { ancestorsOf } from './sites.js';
import { indented, isInside, type Range, rangeOf, Style } from './style.js';
import { isDestructive, isMounted, type Replacement, serverOf, toolText } from './tool-text.js';

export interface Rewritten {
  readonly text: string;
  /** The tool whose new code has this position. */
  ownerAt(position: number): Plan | undefined;
}

interface Edit extends Replacement {
  readonly owner?: Plan;
}

interface Toolbox {
  readonly name: string;
  readonly scope: Node;
  /** The server that it is mounted on. All its tools are then served, so no others may join it. */
  readonly server: string | undefined;
  readonly plans: Plan[];
}

/** `plans` are in the order of the source. */
export function rewrite(project: Project, file: ast.SourceFile, plans: readonly Plan[]): Rewritten {
  const style = new Style(file);
  const writer: Writer = { project, style, names: new Names(file) };
  const leftovers = new Leftovers(file, plans, writer);
  const toolboxes = toolboxesOf(plans, writer);
  const types: Edit[] = [];
  const edits: Edit[] = [];
  const arrows = new Map<ast.ArrowFunction, Edit[]>();

  const before = (statement: Node, text: string): Replacement => {
    const start = style.startWithComments(statement);
    return { start, end: start, text: indented(`${text}\n\n`, style.indentAt(start)) };
  };
  for (const owner of plans) {
    const { host, call } = owner;
    const toolbox = toolboxes.find((one) => one.plans.includes(owner))!;
    const written = toolText(owner, toolbox.name, leftovers.commentsOf(owner), writer);
    // A type inside a function could not be named in the declaration file of what that returns.
    types.push(...written.types.map((text) => ({ ...before(ancestorsOf(call).at(-1)!, text), owner })));
    const statements = [
      ...(toolbox.plans[0] === owner ? [toolboxText(toolbox, writer)] : []),
      ...(isMounted(owner) ? [] : [written.declaration]),
    ];
    if (ast.isArrowFunction(host)) {
      const start = host.body.getStart();
      const indent = style.indentAt(host.getStart()) + style.unit;
      const inserted = statements.map((text) => ({
        start,
        end: start,
        text: indented(`${text}\n\n`, indent),
        owner,
      }));
      arrows.set(host, [...(arrows.get(host) ?? []), ...inserted]);
    } else {
      edits.push(...statements.map((text) => ({ ...before(host, text), owner })));
    }
    if (isMounted(owner)) {
      // Doc comments that touch are read as one.
      const gap = /\*\/\s*$/.test(file.text.slice(host.pos, host.getStart())) ? '\n' : '';
      const text = indented(gap + written.declaration, style.indentAt(host.getStart()));
      edits.push({ ...rangeOf(host), text, owner });
    }
    edits.push(
      ...written.replacements.map((one) => ({
        ...one,
        text: indented(one.text, style.indentAt(one.start)),
        owner,
      })),
    );
  }
  const removals = leftovers.removals();
  const blocks = [...arrows].flatMap(([arrow, inserted]) => asBlock(arrow, inserted, edits, style));
  return applied(
    file.text,
    [...importEdits(file, removals, writer), ...types, ...blocks, ...edits, ...removals],
    style,
  );
}

/** The tools of one block share a toolbox, as far as their names differ. */
function toolboxesOf(plans: readonly Plan[], { names, style }: Writer): Toolbox[] {
  const toolboxes: Toolbox[] = [];
  for (const plan of plans) {
    const scope = ast.isArrowFunction(plan.host) ? plan.host : plan.host.parent;
    const server = isMounted(plan) ? style.textOf(serverOf(plan)) : undefined;
    const neighbours = toolboxes.filter((one) => one.scope === scope);
    const shared = neighbours.find(
      (one) => one.server === server && one.plans.every(({ name }) => name !== plan.name),
    );
    if (shared) shared.plans.push(plan);
    else
      toolboxes.push({
        name: names.local(
          'toolbox',
          neighbours.map(({ name }) => name),
        ),
        scope,
        server,
        plans: [plan],
      });
  }
  return toolboxes;
}

function toolboxText({ name, server, plans }: Toolbox, { names, style }: Writer): string {
  // A toolbox would otherwise ask before each destructive call, which the SDK left to the client.
  const options = plans.some(isDestructive) ? style.literal({ destructive: 'allow' }) : '';
  const statements = [`const ${name} = new ${names.imported('Toolbox', 'toolwright')}(${options})`];
  if (server) statements.push(`${names.imported('mount', 'toolwright/mcp')}(${server}, ${name})`);
  return statements.map((statement) => statement + style.semicolon).join('\n');
}

/** Turns `() => tool({…})` into a block, which can hold statements. */
function asBlock(
  arrow: ast.ArrowFunction,
  inserted: readonly Edit[],
  others: readonly Edit[],
  style: Style,
): Edit[] {
  const { start, end } = rangeOf(arrow.body);
  const outer = style.indentAt(arrow.getStart());
  const gap = { start: arrow.equalsGreaterThanToken.end, end: start };
  const comments = style.comments
    .filter((one) => isInside(one, [gap]))
    .map((one) => `${style.lifted(one.start, one.end)}\n`);
  const parentheses = isPlainlyParenthesized(arrow.body, style) ? 1 : 0;
  const lines = style.indentAt(start) === outer ? style.lineStarts(start, end) : [];
  return [
    { ...gap, text: indented(` {\n${comments.join('')}`, outer + style.unit) },
    ...inserted,
    { start, end: start + parentheses, text: 'return ' },
    ...lines
      .filter((at) => !others.some((edit) => edit.start < at && at < edit.end))
      .map((at) => ({ start: at, end: at, text: style.unit })),
    { start: end - parentheses, end, text: `${style.semicolon}\n${outer}}` },
  ];
}

/** Edits at one position keep their order, with insertions first. */
function applied(original: string, edits: readonly Edit[], style: Style): Rewritten {
  const spans: (Range & { owner: Plan | undefined })[] = [];
  let text = '';
  let from = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    text += original.slice(from, edit.start);
    const start = text.length;
    text += style.finished(edit.text);
    spans.push({ start, end: text.length, owner: edit.owner });
    from = Math.max(from, edit.end);
  }
  return {
    text: text + original.slice(from),
    ownerAt: (position) => spans.find(({ start, end }) => start <= position && position < end)?.owner,
  };
}
