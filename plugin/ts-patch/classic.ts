// The little of TypeScript 5.9 and 6 that the plugin uses. ts-patch hands over the user's own compiler, and
// depending on one for its types would take over their `tsc` command.

export interface Range {
  pos: number;
  end: number;
}

export interface Node extends Range {
  flags: number;
  getStart(file: SourceFile): number;
}

export interface SourceFile extends Node {
  readonly fileName: string;
  readonly text: string;
  readonly isDeclarationFile: boolean;
  readonly statements: readonly Node[];
  /** A hash of the text, by which an incremental build tells that the file has changed. */
  version?: string;
}

export interface ClassLike extends Node {
  readonly modifiers?: readonly Node[];
  readonly name?: Node;
  readonly typeParameters?: readonly Node[];
  readonly heritageClauses?: readonly Node[];
  readonly members: readonly Node[];
}

export interface Diagnostic {
  readonly category: number;
  readonly code: number;
  readonly messageText: string;
  readonly file: SourceFile | undefined;
  readonly start: number | undefined;
  readonly length: number | undefined;
}

export interface EmitResult {
  readonly emitSkipped: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

export interface Context {
  getCompilerOptions(): object;
}

export type WriteFile = (path: string, text: string, ...rest: unknown[]) => void;
export type Visitor = (node: Node) => Node | undefined;
export type Transformer = (context: Context) => (file: SourceFile) => Node;

export type Emit = (
  file: SourceFile | undefined,
  writeFile: WriteFile | undefined,
  cancellation: unknown,
  emitOnly: unknown,
  transformers: { readonly before?: readonly Transformer[] } | undefined,
  isForSignature?: boolean,
  ...rest: unknown[]
) => EmitResult;

export interface Program {
  emit: Emit;
  /** Where ts-patch keeps the `emit` that it wraps. */
  originalEmit?: Emit;
  emitBuildInfo: (writeFile?: WriteFile) => EmitResult;
  /** Set by the builder that plans the program's emits, under `--watch`, `-b` and `incremental`. */
  readonly getBuildInfo?: unknown;
  /** Only a builder calls it from outside: for each file in every build, whatever it has cached. */
  getProgramDiagnostics: (file: SourceFile) => readonly Diagnostic[];
  getCompilerOptions(): {
    readonly configFilePath?: string;
    readonly outDir?: string;
    readonly noEmit?: boolean;
    readonly composite?: boolean;
    readonly watch?: boolean;
    plugins?: readonly object[];
  };
  getCurrentDirectory(): string;
  getSourceFiles(): readonly SourceFile[];
  isSourceFileFromExternalLibrary(file: SourceFile): boolean;
}

type UpdateClass = (
  node: ClassLike,
  modifiers: ClassLike['modifiers'],
  name: ClassLike['name'],
  typeParameters: ClassLike['typeParameters'],
  heritageClauses: ClassLike['heritageClauses'],
  members: ClassLike['members'],
) => Node;

export interface TypeScript {
  readonly DiagnosticCategory: { readonly Error: number };
  readonly NodeFlags: { readonly Synthesized: number };
  readonly ScriptTarget: { readonly ES2022: number; readonly Latest: number };
  readonly sys: { write(text: string): void; writeFile(path: string, text: string): void };
  readonly factory: {
    createDecorator(expression: Node): Node;
    readonly updateClassDeclaration: UpdateClass;
    readonly updateClassExpression: UpdateClass;
  };
  createSourceFile(path: string, text: string, target: number): SourceFile;
  getPreEmitDiagnostics(program: Program): readonly Diagnostic[];
  forEachChild<T>(
    node: Node,
    visit: (child: Node) => T | undefined,
    visitList?: (children: readonly Node[] & Range) => T | undefined,
  ): T | undefined;
  visitEachChild(node: Node, visit: Visitor, context: Context): Node;
  getEmitScriptTarget(options: object): number;
  getDecorators(node: Node): readonly Node[] | undefined;
  isExternalModule(file: SourceFile): boolean;
  isCallExpression(node: Node): node is Node & { readonly arguments: readonly Node[] };
  isClassDeclaration(node: Node): boolean;
  isIdentifier(node: Node): node is Node & { readonly text: string };
  isShorthandPropertyAssignment(node: Node): node is Node & { readonly name: Node };
  isStringLiteral(node: Node): node is Node & { readonly text: string; singleQuote?: boolean };
}
