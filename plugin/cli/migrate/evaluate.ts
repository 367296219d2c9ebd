// Builds a zod schema from its source without running the module, which might start a server or open a database.
// Only zod and a few of the language's own functions are ever called. The user's code is read, and never loaded.

import { createRequire } from 'node:module';
import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { listed, literalValue, nameOf, unwrap } from '../../../transformer/project/syntax.js';
import { type Bound, IMPLIED_BOUNDS, isNameable, TAKES_BOUND } from './bounds.js';
import { packageOf, type Project } from './project.js';
import { quoted, Reason } from './reason.js';
import { ancestorsOf, constantOf, valueOf } from './sites.js';
import { checkZodCall, isZodSchema } from './zod-calls.js';

type Scope = ReadonlyMap<string, unknown>;

/** A function of the user's. It is interpreted when it is called, and zod never gets to call it. */
class UserFunction {
  constructor(
    readonly node: ast.ArrowFunction | ast.FunctionDeclaration | ast.FunctionExpression,
    readonly scope: Scope,
  ) {}
}

const GLOBALS: Readonly<Record<string, unknown>> = {
  undefined,
  Infinity,
  Object,
  Number,
  Math,
  JSON,
  String,
};

const PURE_FUNCTIONS: ReadonlySet<unknown> = new Set([
  ...(['keys', 'values', 'freeze'] as const).map((name) => Object[name]),
  ...(['min', 'max', 'floor', 'round'] as const).map((name) => Math[name]),
  ...(['join', 'concat', 'slice'] as const).map((name) => Array.prototype[name]),
  ...(['trim', 'toLowerCase', 'toUpperCase'] as const).map((name) => String.prototype[name]),
  Reflect.get(JSON, 'stringify'),
  String,
]);

const OPERATORS: Readonly<Record<string, (a: number, b: number) => unknown>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
  '??': (a: unknown, b) => a ?? b,
};

const MAX_STEPS = 100_000;
const MAX_DEPTH = 300;

export class Evaluator {
  /** The declarations that the values were read from, each with its value. */
  readonly declarations = new Map<Node, unknown>();
  /** The file that imports zod, and so decides which copy of it is used. */
  zodImporter: string | undefined;
  hasMessages = false;
  hasAny = false;
  readonly bounds: Bound[] = [];
  readonly #project: Project;
  readonly #file: ast.SourceFile;
  readonly #zodModules = new Set<unknown>();
  #steps = 0;
  #depth = 0;

  /** `file` has the tool. */
  constructor(project: Project, file: ast.SourceFile) {
    this.#file = file;
    this.#project = project;
  }

  evaluate(expression: Node, scope: Scope = new Map()): unknown {
    if (++this.#steps > MAX_STEPS || this.#depth > MAX_DEPTH)
      throw new Reason('its schema refers to itself, or is too large');
    this.#depth++;
    try {
      return this.#valueOf(unwrap(expression), scope);
    } finally {
      this.#depth--;
    }
  }

  #valueOf(node: Node, scope: Scope): unknown {
    const inner = (one: Node): unknown => this.evaluate(one, scope);
    const literal = literalValue(node);
    if (literal !== undefined) return literal;
    if (ast.isIdentifier(node)) return scope.has(node.text) ? scope.get(node.text) : this.#named(node);
    if (ast.isCallExpression(node)) return this.#call(node, scope);
    if (ast.isPropertyAccessExpression(node)) return this.#member(node, node.name.text, scope);
    if (ast.isElementAccessExpression(node))
      return this.#member(node, String(inner(node.argumentExpression)), scope);
    if (ast.isArrayLiteralExpression(node)) return this.#list(listed(node.elements), scope);
    if (ast.isObjectLiteralExpression(node)) return this.#object(node, scope);
    if (ast.isArrowFunction(node) || ast.isFunctionExpression(node)) return new UserFunction(node, scope);
    if (ast.isConditionalExpression(node))
      return inner(inner(node.condition) ? node.whenTrue : node.whenFalse);
    if (ast.isRegularExpressionLiteral(node)) {
      const end = node.text.lastIndexOf('/');
      return new RegExp(node.text.slice(1, end), node.text.slice(end + 1));
    }
    if (ast.isTemplateExpression(node)) {
      const spans = listed(node.templateSpans).map(
        (span) => String(inner(span.expression)) + span.literal.text,
      );
      return node.head.text + spans.join('');
    }
    if (ast.isPrefixUnaryExpression(node) && node.operator === ast.SyntaxKind.MinusToken)
      return -(inner(node.operand) as number);
    const operate = ast.isBinaryExpression(node) && OPERATORS[node.operatorToken.getText()];
    if (operate) return operate(inner(node.left) as number, inner(node.right) as number);
    throw new NotKnown(node);
  }

  #list(elements: readonly Node[], scope: Scope): unknown[] {
    return elements.flatMap((element) =>
      ast.isSpreadElement(element)
        ? [...(this.evaluate(element.expression, scope) as unknown[])]
        : [this.evaluate(element, scope)],
    );
  }

  #object(node: ast.ObjectLiteralExpression, scope: Scope): object {
    const entries = listed(node.properties).flatMap((member): [string, unknown][] => {
      if (ast.isSpreadAssignment(member))
        return Object.entries(this.evaluate(member.expression, scope) ?? {});
      const name = nameOf(member);
      if (name === undefined) throw new NotKnown(member);
      return [[name, this.evaluate(valueOf(member), scope)]];
    });
    return Object.fromEntries(entries);
  }

  #member(
    node: ast.PropertyAccessExpression | ast.ElementAccessExpression,
    key: string,
    scope: Scope,
  ): unknown {
    const owner = unwrap(node.expression);
    const isImport = ast.isIdentifier(owner) && !scope.has(owner.text) && !this.#zodImport(owner);
    const namespace = isImport && this.#project.declarationOf(owner);
    if (namespace && ast.isSourceFile(namespace) && ast.isPropertyAccessExpression(node))
      return this.#declared(node.name);
    const value = this.#whole(node, owner, scope);
    if (this.#zodModules.has(value)) {
      if (key === 'coerce') throw new Reason('`z.coerce` converts values, which a type cannot do');
      if (key === 'z' || key === 'iso') this.#zodModules.add(Reflect.get(value as object, key));
    }
    return (value as Record<string, unknown>)[key];
  }

  /** Names `process.env.PORT` in a reason, and not only `process`. */
  #whole(node: Node, owner: Node, scope: Scope): unknown {
    try {
      return this.evaluate(owner, scope);
    } catch (error) {
      throw error instanceof NotKnown && error.node === owner ? new NotKnown(node) : error;
    }
  }

  #named(name: ast.Identifier): unknown {
    return this.#zodImport(name) ?? this.#declared(name);
  }

  /** What the name stands for, if it is imported from zod. */
  #zodImport(name: ast.Identifier): unknown {
    const binding = this.#project.declarationOf(name, false);
    const statement = binding && ancestorsOf(binding).find(ast.isImportDeclaration);
    if (!statement) return undefined;
    let specifier = String(literalValue(statement.moduleSpecifier));
    let imported = ast.isImportSpecifier(binding) ? (binding.propertyName ?? binding.name).text : undefined;
    if (!/^zod(\/v[34])?$/.test(specifier)) {
      // A module of the user's may pass `z` on.
      const path = imported === 'z' && this.#project.declarationOf(name)?.getSourceFile().fileName;
      const owner = path && packageOf(path);
      if (!owner || owner.name !== 'zod' || /\/mini\//.test(path)) return undefined;
      const isThird = /\/v3\//.test(path) || (owner.version[0] === 3 && !/\/v4\//.test(path));
      specifier = isThird === (owner.version[0] === 3) ? 'zod' : `zod/v${isThird ? 3 : 4}`;
      imported = 'z';
    }
    this.zodImporter = name.getSourceFile().fileName;
    const module = createRequire(this.zodImporter)(specifier) as Record<string, unknown>;
    this.#zodModules.add(module).add(module.z).add(module.iso);
    if (imported === 'coerce') throw new Reason('`z.coerce` converts values, which a type cannot do');
    return imported ? module[imported] : module;
  }

  #declared(name: Node): unknown {
    const declaration = this.#project.declarationOf(name);
    const isBuiltIn = !declaration || declaration.getSourceFile().isDeclarationFile;
    if (isBuiltIn && Object.hasOwn(GLOBALS, name.getText())) return GLOBALS[name.getText()];
    if (isBuiltIn) throw new NotKnown(name);
    if (!this.declarations.has(declaration))
      this.declarations.set(declaration, this.#read(declaration, name));
    return this.declarations.get(declaration);
  }

  #read(declaration: Node, name: Node): unknown {
    if (ast.isFunctionDeclaration(declaration)) return new UserFunction(declaration, new Map());
    if (ast.isEnumDeclaration(declaration)) {
      const valueOfMember = (member: Node): unknown =>
        this.#project.checker.getConstantValue(member as never);
      return Object.fromEntries(listed(declaration.members).map((one) => [nameOf(one), valueOfMember(one)]));
    }
    const initializer = constantOf(declaration);
    if (!initializer) throw new NotKnown(name);
    const value = this.evaluate(initializer);
    const isMutable = typeof value === 'object' && !isZodSchema(value);
    if (isMutable && this.#isChanged(nameOf(declaration)!)) throw new NotKnown(name);
    return value;
  }

  /** Whether any file seems to change the list or object of that name, so that its initializer is not its value. */
  #isChanged(name: string): boolean {
    const word = `(?<![\\w$])${name.replaceAll('$', '\\$')}(?![\\w$])`;
    const step = String.raw`(?:\.[\w$]+|\[[^\]\n]*\])`;
    const changes = new RegExp(
      `${word}${step}*\\.(?:push|pop|shift|unshift|splice|sort|reverse)\\(|${word}${step}+\\s*(?:[-+*]|\\?\\?|\\|\\|)?=(?![=>])|` +
        `(?:Object\\.assign\\(|delete )\\s*${word}`,
    );
    return this.#project.files.some(({ text }) => changes.test(text));
  }

  #call(node: ast.CallExpression, scope: Scope): unknown {
    const callee = unwrap(node.expression);
    const isMethod = ast.isPropertyAccessExpression(callee);
    const isPlainName = ast.isIdentifier(callee) || (isMethod && this.#isNamespace(callee.expression, scope));
    const owner =
      isMethod && !isPlainName ? this.#whole(callee, unwrap(callee.expression), scope) : undefined;
    const name = isMethod ? callee.name.text : callee.getText();
    const target =
      owner === undefined ? this.#whole(node, callee, scope) : (owner as Record<string, unknown>)[name];
    const args = (): unknown[] => this.#list(listed(node.arguments), scope);
    if (target instanceof UserFunction) return this.#interpret(target, args(), node);
    const isZod =
      isZodSchema(owner) ||
      [...this.#zodModules].some((module) => module && Reflect.get(module, name) === target);
    if (typeof target === 'function' && isZod) {
      const given = checkZodCall(
        name,
        () => this.#zodArguments(name, node, scope),
        (value) => value instanceof UserFunction,
      );
      this.hasMessages ||= given.hasMessage;
      this.hasAny ||= name === 'any';
      return Reflect.apply(target, owner, given.args);
    }
    if (Array.isArray(owner) && name === 'map') {
      const [mapper] = args();
      if (mapper instanceof UserFunction)
        return owner.map((item, at) => this.#interpret(mapper, [item, at], node));
    }
    if (PURE_FUNCTIONS.has(target)) return Reflect.apply(target as () => unknown, owner, args());
    throw new NotKnown(node);
  }

  #zodArguments(method: string, call: ast.CallExpression, scope: Scope): unknown[] {
    const [first, ...others] = listed(call.arguments);
    if (Object.hasOwn(IMPLIED_BOUNDS, method)) this.bounds.push({ value: IMPLIED_BOUNDS[method]! });
    if (!first || !TAKES_BOUND.test(method)) return this.#list(listed(call.arguments), scope);
    const name = scope.size === 0 && isNameable(this.#project, this.#file, first) ? first : undefined;
    // A constant that a tag will name is not copied, so it is kept out of `declarations`.
    const apart = name && new Evaluator(this.#project, this.#file);
    const value = (apart ?? this).evaluate(first, scope) as number;
    this.bounds.push({ value, name, declarations: [...(apart?.declarations.keys() ?? [])] });
    return [value, ...this.#list(others, scope)];
  }

  #isNamespace(node: Node, scope: Scope): boolean {
    if (!ast.isIdentifier(node) || scope.has(node.text) || this.#zodImport(node)) return false;
    const declaration = this.#project.declarationOf(node);
    return !!declaration && ast.isSourceFile(declaration);
  }

  /** A helper such as `const id = (what) => z.string().describe(what)`: constants, and then a `return`. */
  #interpret({ node, scope: outer }: UserFunction, args: readonly unknown[], call: Node): unknown {
    const scope = new Map(outer);
    for (const [at, { name, initializer, dotDotDotToken }] of listed(node.parameters).entries()) {
      if (!ast.isIdentifier(name) || dotDotDotToken) throw new NotKnown(call);
      scope.set(
        name.text,
        args[at] === undefined && initializer ? this.evaluate(initializer, scope) : args[at],
      );
    }
    if (!node.body || node.modifiers?.some(({ kind }) => kind === ast.SyntaxKind.AsyncKeyword))
      throw new NotKnown(call);
    if (!ast.isBlock(node.body)) return this.evaluate(node.body, scope);
    for (const statement of listed(node.body.statements)) {
      if (ast.isReturnStatement(statement) && statement.expression)
        return this.evaluate(statement.expression, scope);
      if (!ast.isVariableStatement(statement)) break;
      for (const declaration of listed(statement.declarationList.declarations)) {
        const initializer = constantOf(declaration);
        if (!initializer) throw new NotKnown(call);
        scope.set(nameOf(declaration)!, this.evaluate(initializer, scope));
      }
    }
    throw new NotKnown(call);
  }
}

class NotKnown extends Reason {
  constructor(readonly node: Node) {
    super(`its schema depends on ${quoted(node.getText())}, which is not known until the program runs`);
  }
}
