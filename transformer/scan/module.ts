import {
  type CallExpression,
  type Expression,
  isCallExpression,
  isDecorator,
  isNewExpression,
  isPropertyAssignment,
  type Node,
  type SourceFile,
  SyntaxKind,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import type { ModuleDeclarations, Site } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each } from '../project/requests.js';
import { listed, literalValue, userOf } from '../project/syntax.js';
import { scanClass } from './classes.js';
import type { Scan } from './context.js';
import { scanAdded, scanList, scanToolify } from './functions.js';
import { markerUse, misplaced } from './markers.js';
import { scanMember } from './members.js';
import { mentionsIn } from './mentions.js';
import { scanSchema } from './schemas.js';
import { checkSubclass } from './subclasses.js';

const TOOLS: ReadonlySet<string> = new Set(['tools']);

export function* scanModule(shared: Omit<Scan, 'report'>, file: SourceFile): Ask<ModuleDeclarations> {
  const diagnostics: Diagnostic[] = [];
  const scan: Scan = { ...shared, report: (one) => void diagnostics.push(one) };
  const mentions = mentionsIn(file);
  const loose: Parameters<typeof misplaced>[1][] = [];
  const work: Ask<Site[]>[] = [
    ...[...mentions.classes].map((node) => scanClass(scan, node)),
    ...mentions.subclasses.map((node) => checkSubclass(scan, node)),
    ...mentions.calls.map((call) => scanCall(scan, call, loose)),
    ...mentions.values.map((value) => refuseValue(scan, value)),
    ...mentions.lists.map((property) => scanToolsOption(scan, property)),
    ...mentions.strayDecorators.map((decorator) => refuseDecorator(scan, decorator)),
    ...mentions.imports.map((specifier) => checkImport(scan, specifier)),
  ];
  const sites = (yield* each(work, (one) => one)).flat().sort((a, b) => a.span.start - b.span.start);

  // A marker that no edit erases would throw at run time.
  const erased = sites.flatMap((site) =>
    site.kind === 'class'
      ? site.decorators
      : { start: site.kind === 'function' ? site.body.end : site.span.start, end: site.span.end },
  );
  for (const use of loose) {
    const { pos, end } = use.node;
    if (erased.some((span) => span.start <= pos && end <= span.end)) continue;
    misplaced(
      scan,
      use,
      'is neither a decorator nor in a `use` list written in place',
      'Put it on a method or a class, or in `toolify(fn, { use: [ … ] })`.',
    );
  }
  return { source: shared.symbols.sourceOf(file), sites, diagnostics };
}

function* scanCall(scan: Scan, call: CallExpression, loose: Parameters<typeof misplaced>[1][]): Ask<Site[]> {
  if (isDecorator(userOf(call))) return [];
  const role = yield* scan.roles.of(call.expression);
  if (role === 'toolify' || role === 'register') return yield* scanToolify(scan, call, role);
  if (role === 'addTool')
    return (yield* each(call.arguments, (argument) => scanAdded(scan, argument))).flat();
  if (role === 'member') return yield* scanMember(scan, call);
  if (role === 'schema') return yield* scanSchema(scan, call);
  if (role) loose.push({ role, node: call });
  return [];
}

function* scanToolsOption(scan: Scan, property: Node): Ask<Site[]> {
  if (!(yield* isOurOptions(scan, property.parent))) return [];
  return yield* scanList(
    scan,
    isPropertyAssignment(property) ? property.initializer : (property as Node & { name: Node }).name,
  );
}

/**
 * The contextual type of an argument comes from checking the whole call, which compares every function in the list
 * with every other. What the callee declares is asked first, and nearly always settles it.
 */
function* isOurOptions({ symbols }: Scan, options: Node): Ask<boolean> {
  const { checker } = symbols;
  const takesTools = function* (type: Type | undefined): Ask<boolean> {
    const option = type && (yield* (yield* type.getNonNullableType.gen()).getProperty.gen('tools'));
    return (yield* symbols.roleOf(option, TOOLS)) === 'tools';
  };
  const call = options.parent;
  if (isCallExpression(call) || isNewExpression(call)) {
    const index = listed<Node>(call.arguments).indexOf(options);
    const callee = yield* checker.getTypeAtLocation.gen(call.expression);
    const isNew = isNewExpression(call) || call.expression.kind === SyntaxKind.SuperKeyword;
    for (const signature of yield* (isNew ? callee.getConstructSignatures : callee.getCallSignatures).gen()) {
      const parameter = (yield* signature.getParameters.gen())[index];
      if (parameter && (yield* takesTools(yield* checker.getTypeOfSymbol.gen(parameter)))) return true;
    }
  }
  return yield* takesTools(yield* checker.getContextualType.gen(options as Expression));
}

const PLACES: ReadonlyMap<SyntaxKind, string> = new Map([
  [SyntaxKind.PropertyDeclaration, 'a field'],
  [SyntaxKind.GetAccessor, 'a getter'],
  [SyntaxKind.SetAccessor, 'a setter'],
  [SyntaxKind.Parameter, 'a parameter'],
  [SyntaxKind.MethodDeclaration, 'a method that is static, #private or without a fixed name'],
]);

function* refuseDecorator(scan: Scan, decorator: Node): Ask<Site[]> {
  const use = yield* markerUse(scan, decorator);
  const place = PLACES.get(decorator.parent.kind) ?? 'this kind of declaration';
  if (use)
    misplaced(
      scan,
      use,
      `cannot be on ${place}`,
      'Put it on an instance method or a class. For a function, write `toolify(fn, { use: [ … ] })`.',
    );
  return [];
}

/** A parameter of the marker's own type is compiled where it is called. */
function* refuseValue(scan: Scan, node: Node): Ask<Site[]> {
  const role = yield* scan.roles.of(node);
  const expected = role && (yield* scan.symbols.checker.getContextualType.gen(node as Expression));
  if (role && (expected && (yield* expected.getSymbol.gen()))?.name !== 'toolify')
    misplaced(
      scan,
      { role, node },
      'is handed on, where the build must see it called',
      'Call it once for each function, as in `[toolify(a), toolify(b)]`.',
    );
  return [];
}

function* checkImport(scan: Scan, specifier: Node): Ask<Site[]> {
  const module = yield* scan.symbols.checker.getSymbolAtLocation.gen(specifier);
  const name = String(literalValue(specifier));
  if (!module) scan.report(diagnostic('unresolved_import', scan.symbols.locate(specifier), { name }));
  return [];
}
