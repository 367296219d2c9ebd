// NestJS users reuse their DTOs, whose rules are class-validator's decorators. Each becomes a constraint of its
// property, or a warning that it is not enforced.

import {
  isCallExpression,
  isClassLikeDeclaration,
  isDecorator,
  isIdentifier,
  isPropertyAccessExpression,
  isPropertyAssignment,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import { CheckFlags, type Symbol as TsSymbol, type Type, TypeFlags } from 'typescript/sync';
import { isDeclarationFile } from '../project/candidates.js';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { listed, modifiersOf, type Primitive, unwrap } from '../project/syntax.js';
import { coreOf, literalOf, unionMembers } from '../project/type-parts.js';
import { nodesIn } from '../project/walk.js';
import { evaluate, evaluateParts, initializerOf, NotConstant } from '../scan/constants.js';
import { regExpAt } from './compiled-dtos.js';
import { documentedAt } from './field-docs.js';
import { COMPILED_RULES, type Doc, documented, type TypeModel, UNREAD } from './model.js';
import type { Reading } from './reading.js';
import { type Passes, VALIDATOR_RULES, type ValueKind } from './validator-rules.js';

interface Validator {
  /** Empty for one that is not class-validator's own. */
  readonly name: string;
  /** The decorator's name, or the field itself in a declaration file. */
  readonly callee: Node;
  readonly given: readonly unknown[];
}

/** The type already says which properties may be left out, and every nested object is checked. */
const NEEDLESS = /^(Allow|IsOptional|ValidateNested)$/;

const IN_THE_TOOL = 'Say it with a doc tag, or check it in the tool.';

/** Only a field of a class can have decorators, which spares every other property the work. */
export function mayHaveValidators({ declarations }: TsSymbol): boolean {
  return declarations.some(({ kind }) => kind === SyntaxKind.PropertyDeclaration);
}

/** `field` has the decorators. It is the property itself, unless a mapped type has renamed it. */
export function* withValidators(
  reader: Reading,
  property: TsSymbol,
  field: TsSymbol,
  model: TypeModel,
): Ask<TypeModel> {
  const { symbols } = reader;
  const all = yield* validatorsOf(reader, field);
  const validators = all.filter(({ name }) => !NEEDLESS.test(name));
  if (validators.length === 0) return model;
  const condition = validators.find(({ name }) => name === 'ValidateIf');
  if (condition) {
    const advice =
      'Nor are the other decorators of this property, which depend on it. Check them in the tool.';
    return documented(model, unenforced(symbols, condition, advice));
  }

  const members = yield* unionMembers(yield* symbols.checker.getTypeOfSymbol.gen(property));
  // Nest's `PartialType` makes every property optional for class-validator too.
  const mayBeAbsent =
    property.checkFlags & CheckFlags.Mapped || all.some(({ name }) => name === 'IsOptional');
  let type = model;
  for (const validator of validators) {
    if (/^(IsDefined|IsNotEmpty)$/.test(validator.name) && !mayBeAbsent && members.some(isAbsent)) {
      const advice =
        'Its other rules hold, but the type lets it be absent or null. Make the property required.';
      type = documented(type, unenforced(symbols, validator, advice));
    }
    type = yield* withValidator(symbols, validator, members, type);
  }
  return type;
}

function* withValidator(
  symbols: Symbols,
  validator: Validator,
  members: readonly Type[],
  model: TypeModel,
): Ask<TypeModel> {
  const warned = (type: TypeModel, advice: string): TypeModel =>
    documented(type, unenforced(symbols, validator, advice));
  const rule = VALIDATOR_RULES.get(validator.name);
  if (!rule) return warned(model, IN_THE_TOOL);
  const { given } = validator;
  const present = members.filter((one) => !isAbsent(one));
  // The enum's values are not in the compiled decorator, but a type that lists values holds arguments to them already.
  if (validator.name === 'IsEnum' && isCompiled(validator) && isUnknown(given[0])) {
    const values = yield* each(present, function* (one) {
      return (yield* elementsOf(symbols, one)) ?? [one];
    });
    if (values.flat().every((one) => literalOf(one) !== undefined)) return model;
  }
  // These two take their options in the place of a last argument that is left out.
  const isEarly =
    /^(Matches|ArrayUnique)$/.test(validator.name) && given[rule.arity - 1]?.constructor === Object;
  const arity = isEarly ? rule.arity - 1 : rule.arity;
  const options = (given[arity] ?? {}) as Record<string, unknown>;
  if (
    options instanceof NotConstant ||
    options.each instanceof NotConstant ||
    given.slice(0, arity).some(isUnknown)
  )
    return warned(
      model,
      'Its arguments are known only at run time. Give it constants, or check it in the tool.',
    );
  if ((options.groups && options.always !== true) || options.validateIf)
    return warned(model, 'It applies only in some groups or cases. Check it in the tool.');
  const passes = rule.read(...given.slice(0, arity));
  if (!passes) return warned(model, IN_THE_TOOL);

  const elements = options.each ? yield* each(present, (one) => elementsOf(symbols, one)) : [];
  const isInside = elements.length > 0 && elements.every(Boolean);
  const subjects = isInside ? elements.flatMap((some) => some!) : present;
  const place = (doc: Doc): TypeModel =>
    isInside ? documentedAt(model, ['[]'], doc) : documented(model, doc);
  const location = symbols.locate(validator.callee);
  if (Array.isArray(passes)) {
    const isListable = passes.every((one) => one === null || /^(string|number|boolean)$/.test(typeof one));
    if (!isListable || (!isInside && elements.some(Boolean))) return warned(model, IN_THE_TOOL);
    return place({
      description: '',
      tags: [{ name: validator.name, text: '', location, meaning: {}, only: passes as Primitive[] }],
    });
  }
  const kinds = yield* each(subjects, (one) => kindOf(symbols, one));
  const type = place({
    description: '',
    tags: [{ name: validator.name, text: '', location, meaning: passes as Passes }],
  });
  const misfit = kinds.find((kind, index) => !(kind in passes) && !isAbsent(subjects[index]!));
  return misfit
    ? warned(
        type,
        `It is read for ${Object.keys(passes).join(' or ')}, and the type allows ${misfit}. Correct the type.`,
      )
    : type;
}

const isCompiled = ({ callee }: Validator): boolean => callee.getSourceFile().isDeclarationFile;

function unenforced(symbols: Symbols, validator: Validator, advice: string): Doc {
  if (isCompiled(validator)) return COMPILED_RULES;
  const { callee } = validator;
  const tag = { name: UNREAD, text: advice, location: symbols.locate(callee), meaning: {} };
  return { description: '', tags: [tag] };
}

/** A property that is declared again keeps the rules of its base, unless it has rules of its own. */
function* validatorsOf(reader: Reading, property: TsSymbol): Ask<Validator[]> {
  const { symbols, compiledDtos } = reader;
  const isOwn = property.declarations.some(({ path }) => !isDeclarationFile(path));
  const path = property.declarations[0]?.path;
  if (!isOwn && !(path && compiledDtos.mayBeIn(path))) return [];
  const declarations = symbols.declarationsOf(property);
  const decorators = declarations.flatMap((one) => modifiersOf(one).filter(isDecorator));
  const own = isOwn
    ? (yield* each(decorators, ({ expression }) => validatorAt(symbols, unwrap(expression)))).flat()
    : compiledDtos.validatorsOf(path!, declarations[0]!).map((one) => ({ ...one, callee: declarations[0]! }));
  const owner = declarations[0]?.parent;
  const isOverridden = own.some(
    ({ name }) => !NEEDLESS.test(name) && !/^(IsDefined|ValidateIf|)$/.test(name),
  );
  if (isOverridden || !owner || !isClassLikeDeclaration(owner) || !owner.heritageClauses) return own;
  const { checker } = symbols;
  const instance = yield* checker.getDeclaredTypeOfSymbol.gen(
    yield* checker.getSymbolOfDeclaration.gen(owner),
  );
  const [base] = (yield* instance.getBaseTypes.gen()) ?? [];
  const inherited = base && (yield* base.getProperty.gen(property.name));
  return inherited ? [...own, ...(yield* validatorsOf(reader, inherited))] : own;
}

function* validatorAt(symbols: Symbols, decorator: Node): Ask<Validator[]> {
  const call = isCallExpression(decorator) ? decorator : undefined;
  const target = call?.expression ?? decorator;
  const callee = isPropertyAccessExpression(target) ? target.name : target;
  const symbol = yield* symbols.valueNamed(target);
  if (!symbol) return [];
  if (isFrom('class-validator', symbol)) {
    const given = yield* each(listed(call?.arguments), (node) => argumentOf(symbols, node));
    return [{ name: symbol.name, callee, given }];
  }
  return (yield* actsOnValues(symbols, symbol, new Set())) ? [{ name: '', callee, given: [] }] : [];
}

/** Whether this is class-transformer's `Transform`, or is built on that or on class-validator. */
function* actsOnValues(symbols: Symbols, symbol: TsSymbol | undefined, seen: Set<TsSymbol>): Ask<boolean> {
  if (!symbol || seen.has(symbol) || symbols.isBuiltIn(symbol)) return false;
  seen.add(symbol);
  if (isFrom('class-validator', symbol)) return !NEEDLESS.test(symbol.name);
  if (isFrom('class-transformer', symbol)) return symbol.name === 'Transform';
  const [handle] = symbol.declarations;
  if (handle?.kind !== SyntaxKind.FunctionDeclaration && handle?.kind !== SyntaxKind.VariableDeclaration)
    return false;
  const declaration = symbols.resolve(handle)!;
  if (isDeclarationFile(handle.path))
    return /^Is[A-Z]/.test(symbol.name) || /\bValidationOptions\b/.test(declaration.getText());
  const verdicts = yield* each(nodesIn(declaration).filter(isIdentifier), function* (name) {
    return yield* actsOnValues(symbols, yield* symbols.valueNamed(name), seen);
  });
  return verdicts.includes(true);
}

function isFrom(library: string, { declarations }: TsSymbol): boolean {
  return declarations.some(({ path }) => path.includes(`/node_modules/${library}/`));
}

/** Besides constants, decorators take regular expressions and enums. Options may have a function as their message. */
function* argumentOf(symbols: Symbols, written: Node, hops = 0): Ask<unknown> {
  const node = unwrap(written);
  if (node.kind === SyntaxKind.RegularExpressionLiteral) return regExpAt(node);
  if (isCallExpression(node) && node.expression.getText() === 'Object.values' && node.arguments[0]) {
    const object = yield* argumentOf(symbols, node.arguments[0], hops);
    return object instanceof NotConstant ? object : Object.values(object ?? {});
  }
  const isName = isIdentifier(node) || isPropertyAccessExpression(node);
  const symbol = isName ? yield* symbols.valueNamed(node) : undefined;
  const declaration = symbol?.valueDeclaration?.resolve();
  if (declaration?.kind === SyntaxKind.EnumDeclaration) {
    const members = yield* unionMembers(yield* symbols.checker.getDeclaredTypeOfSymbol.gen(symbol!));
    const values = members.map(literalOf);
    return values.includes(undefined) ? yield* evaluate(symbols, node) : values;
  }
  const value = yield* evaluateParts(symbols, node);
  if (!(value instanceof NotConstant) || hops > 8) return value;
  const initializer =
    declaration && isPropertyAssignment(declaration) ? declaration.initializer : initializerOf(declaration);
  return initializer ? yield* argumentOf(symbols, initializer, hops + 1) : value;
}

function isUnknown(value: unknown): boolean {
  return value instanceof NotConstant || (value instanceof Object && Object.values(value).some(isUnknown));
}

function isAbsent({ flags }: Type): boolean {
  return (flags & (TypeFlags.Null | TypeFlags.Undefined)) !== 0;
}

/** The members of an array's elements, or nothing for another type. */
function* elementsOf({ checker }: Symbols, type: Type): Ask<readonly Type[] | undefined> {
  const element = (yield* checker.isArrayType.gen(type)) ? yield* type.getNumberIndexType.gen() : undefined;
  return element && (yield* unionMembers(element));
}

function* kindOf({ checker }: Symbols, type: Type): Ask<ValueKind> {
  const { flags } = yield* coreOf(type);
  if (flags & TypeFlags.StringLike) return 'string';
  if (flags & TypeFlags.NumberLike) return 'number';
  if (flags & TypeFlags.BooleanLike) return 'boolean';
  if (!(flags & (TypeFlags.Object | TypeFlags.Intersection | TypeFlags.NonPrimitive))) return 'unknown';
  if (type.isTupleType() || (yield* checker.isArrayType.gen(type))) return 'array';
  return (yield* type.getSymbol.gen())?.name === 'Date' ? 'Date' : 'object';
}
