// One file each. «…» marks the span that the diagnostic must point at.

const producer = 'const order = toolify((id: string) => ({ id, items: [{ price: 1 }] }));\n';

export const samples: [code: string, source: string, message: string, fix?: string][] = [
  ['syntax_error', 'export const a = toolify((id: string) => id);\nconst b = «;»', 'Expression expected.'],

  [
    'misplaced_marker',
    '@toolset export class A { «@toolify» field = () => 1; }',
    'toolify cannot be on a field.',
  ],
  [
    'misplaced_marker',
    '@toolset export class A { «@toolify» get a() { return 1; } }',
    'cannot be on a getter',
  ],
  ['misplaced_marker', '@toolset export class A { «@toolify» static a() {} }', 'static'],
  ['misplaced_marker', '@toolset export class A { «@toolset» a() {} }', 'toolset is on a method.'],
  ['misplaced_marker', 'export class A { «@toolify» a() {} }', 'not a toolset', 'Add @toolset'],
  [
    'misplaced_marker',
    "@toolset export class A { «@dependsOnPrivateData('k', 'k')» a(k: string) {} }",
    'not a tool',
    'Add @toolify',
  ],
  ['misplaced_marker', "«@dependsOnPrivateData('k', 'k')» export class A { k!: string }", 'not a tool'],
  ['misplaced_marker', '«@toolify» @toolset export class A {}', 'already a toolset'],
  ['misplaced_marker', '@toolset export class A { @toolify «@toolify» a() {} }', 'is given twice'],
  [
    'misplaced_marker',
    "export const loose = «dependsOnPrivateData('k', 'k')»;",
    'neither a decorator nor in a `use` list',
  ],
  ['misplaced_marker', 'function a() {}\n«toolify(a)»;', 'thrown away'],
  ['misplaced_marker', 'function a() {}\nexport const all = [a].map(«toolify»);', 'is handed on'],
  ['misplaced_marker', 'function a() {}\nexport const b = «toolify».call(null, a);', 'is handed on'],

  [
    'not_constant',
    "let n = 'a';\nexport const a = toolify(() => 1, { name: «n» });",
    'The option "name" of toolify must be a constant, but `n` is not a const.',
  ],
  [
    'not_constant',
    "const tags = ['a', «String(1)»];\nexport const a = toolify(() => 1, { tags: [...tags] });",
    '`String(1)` is a call',
  ],
  [
    'not_constant',
    'export const a = toolify(() => 1, { metadata: { at: { time: «Date.now()» } } });',
    '`Date.now()` is a call',
  ],
  [
    'not_constant',
    'export const make = (options: {}) => toolify(function a() {}, { ...«options» });',
    'The options object of toolify',
  ],

  [
    'undeclared_effect',
    "import { rmSync } from 'node:fs';\nconst drop = () => rmSync('a');\nexport const a = toolify((): void => «drop»());",
    'a declares no permissions, but it writes a file: a → drop (',
    "permissions: ['read']",
  ],
  [
    'dry_run_ignored',
    'export const a = toolify((dryRun: boolean) => 1, { use: [«dryRunCapable»] });',
    'a is dryRunCapable, but never reads "dryRun".',
  ],
  [
    'secret_logged',
    "export const a = toolify((k: string): void => «console.log»(`with ${k}`), { use: [dependsOnPrivateData('k', 'k')] });",
    'a logs its private parameter "k"',
  ],
  [
    'fetched_text',
    "export const «a» = toolify(async (): Promise<string> => (await fetch('/')).text());",
    'a returns text that it fetched',
    'untrusted: true',
  ],
  [
    'invalid_option',
    "import { schema } from 'toolwright';\nexport const a = «schema()»;",
    'schema takes a type',
  ],
  [
    'unresolved_type',
    "import { schema } from 'toolwright';\nexport const a = <T,>() => schema<«T»>();",
    'The type of value',
  ],
  [
    'not_json',
    "import { schema } from 'toolwright';\nexport const a = schema<«{ id: symbol }»>();",
    'value.id is',
  ],
  [
    'unknown_argument',
    'export const a = toolify((cents: number) => 1, { needsApproval: ({ «cent» }) => cent > 1 });',
    'a has no parameter "cent"',
    'Did you mean "cents"?',
  ],
  [
    'unknown_argument',
    'export const a = toolify((cents: number) => 1, { needsApproval: (args) => args.cents > args.«limit» });',
    'a has no parameter "limit"',
  ],
  [
    'unknown_argument',
    "export const a = toolify((cents: number) => 1, { use: [precondition('Small.', ({ «cent» }) => cent < 9)] });",
    'a has no parameter "cent"',
    'Did you mean "cents"?',
  ],
  [
    'unknown_argument',
    "function isSmall(args: any) { return args.«cent» < 9; }\nexport const a = toolify((cents: number) => 1, { use: [precondition('Small.', isSmall)] });",
    'a has no parameter "cent"',
  ],
  [
    'unknown_argument',
    "@toolset @precondition('Own.', ({ «owner» }) => owner === 'me') export class A { @toolify one(owner: string) {} @toolify two() {} }",
    'A_two has no parameter "owner"',
  ],
  [
    'invalid_option',
    "export const a = toolify((key: string) => 1, { use: [dependsOnPrivateData('k', 'key'), precondition('Keyed.', ({ «key» }) => key !== '')] });",
    'A precondition is not given "key"',
  ],
  [
    'invalid_option',
    'export const a = toolify((n: number) => 1, { use: [dependsOnTool(«[]», "n")] });',
    'The list of producers is empty',
  ],
  [
    'misplaced_marker',
    "@toolset({ use: [«dependsOnPrivateData('k', 'key')»] }) export class A { @toolify one(key: string) {} }",
    'does not apply to a whole toolset',
  ],
  [
    'result_not_assignable',
    "const n = toolify(() => 1), s = toolify(() => 'a');\nexport const a = toolify((x: number) => 1, { use: [dependsOnTool([n, «s»], 'x')] });",
    'The result of s is not assignable',
  ],
  ...[
    [
      'id: string',
      'id',
      ", { from: 'rows[].id' }",
      '"id" is string, and "rows[].id" in the result of shelves is number',
    ],
    ['id: boolean | null', 'id', '', 'the result of shelves holds no such value'],
    ['ids: number[]', 'ids', ", { from: 'rows[].id' }", '"ids" is an array'],
    ["kind: 'c'", 'kind', ", { from: 'rows[].kind' }", 'is "a" | "b"'],
    ['row: { id: number }', 'row', ", { from: 'rows[]' }", '"row" is an object'],
  ].map(([parameter, path, options, words]): [string, string, string] => [
    'reference_never_met',
    `const shelves = toolify((): { rows: { id: number; kind: 'a' | 'b' }[] } => ({ rows: [] }));
export const a = toolify((${parameter}) => 1, { use: [requiresProducerReference(«'${path}'», shelves${options})] });`,
    words,
  ]),
  [
    'unknown_reference_path',
    "const cards = toolify((): Record<string, { id: string }> => ({}));\nexport const a = toolify((id: string) => 1, { use: [requiresProducerReference('id', cards, { from: «'[].id'» })] });",
    'is an object with no "[]"',
    'Did you mean "*"?',
  ],
  [
    'unsafe_retries',
    "export const a = toolify(() => 1, { permissions: ['write'], retries: «2» });",
    'a has retries, but it is neither read-only nor idempotent.',
  ],
  ['invalid_option', 'export const a = toolify(() => 1, { timeoutMs: «0.5» });', 'a whole number from 1'],
  ['invalid_option', "export const a = toolify(() => 1, { needsApproval: «'yes'» });", 'true or false'],
  [
    'not_constant',
    '@toolset({ needsApproval: «() => true» }) export class A {}',
    'The option "needsApproval" of toolset must be a constant',
  ],
  [
    'invalid_option',
    'export const a = toolify(() => 1, { «destrucive»: true });',
    'toolify has no option "destrucive".',
    'Did you mean "destructive"?',
  ],
  [
    'invalid_option',
    "export const a = toolify(() => 1, { permissions: «['wirte']» });",
    'permission names',
    'Did you mean "write"?',
  ],
  [
    'invalid_option',
    producer +
      "export const a = toolify((o: unknown) => 1, { use: [dependsOnTool(order, 'o', { resultScope: «'conversaton'» })] });",
    'resultScope',
    'Did you mean "conversation"?',
  ],

  [
    'invalid_name',
    "export const a = toolify(() => 1, { name: «'find order'» });",
    '"find order" is not a valid tool name',
    "name: 'find_order'",
  ],
  [
    'invalid_name',
    `@toolset({ prefix: '${'p'.repeat(60)}' }) export class A { @toolify «lookup»() {} }`,
    '1 to 64',
  ],
  ['invalid_name', 'new Toolbox({ tools: [«() => 1»] });', 'This tool has no name.'],
  [
    'duplicate_name',
    "@toolset export class A { @toolify a() {} @toolify({ name: «'a'» }) b() {} }",
    'The toolset A has two tools named "A_a".',
  ],

  [
    'unsupported_signature',
    'export const a = toolify((«[x, y]»: [number, number]) => x + y);',
    'array pattern',
  ],
  [
    'unsupported_signature',
    'export const a = toolify((«{ kind }»: { kind: 1 } | { kind: 2; b: 1 }) => kind);',
    'Only one object type',
  ],
  [
    'unsupported_signature',
    'export const a = toolify((id: string, { «id: other» }: { id: string }) => 1);',
    'Two inputs are named "id"',
  ],
  [
    'unsupported_signature',
    '@toolify export class «A» { constructor(readonly id: string) {} }',
    'no arguments',
  ],
  [
    'overloaded_tool',
    '@toolset export class A { a(x: string): void; a(x: number): void; @toolify «a»(x: unknown) {} }',
    'a has overloads.',
  ],
  [
    'overloaded_tool',
    'function f(x: string): void; function f(x: number): void; function f(x: unknown) {}\nexport const a = toolify(«f»);',
    'f has overloads.',
  ],

  [
    'unknown_argument',
    "export const a = toolify((apiKey: string) => 1, { use: [dependsOnPrivateData('k', «'apikey'»)] });",
    'a has no parameter "apikey".',
    'Did you mean "apiKey"?',
  ],
  [
    'argument_bound_twice',
    "export const a = toolify((k: string) => 1, { use: [dependsOnPrivateData('k', 'k'), dependsOnInterrupt(«'k'»)] });",
    'already filled by dependsOnPrivateData',
  ],
  [
    'missing_dry_run_parameter',
    'export const a = toolify((id: string) => 1, { use: [«dryRunCapable»] });',
    'no boolean parameter "dryRun"',
  ],
  [
    'missing_dry_run_parameter',
    '@toolset export class A { @toolify «@dryRunCapable» a(dryRun: string) {} }',
    'no boolean parameter',
  ],

  [
    'not_a_tool',
    "function helper() { return 1; }\nexport const a = toolify((n: number) => n, { use: [dependsOnTool(«() => helper», 'n')] });",
    '`() => helper` is not a tool.',
  ],
  [
    'not_a_tool',
    '@toolset export class A { helper() {} @toolify @dependsOnAwaitFor(«() => A.prototype.helper») b() {} }',
    'is not a tool',
  ],
  [
    'not_a_tool',
    '@toolset export class A { @toolify a() {} @toolify @dependsOnAwaitFor(«A.prototype.a») b() {} }',
    'reads a method',
    'Write `() => A.prototype.a`.',
  ],
  [
    'not_a_tool',
    'function a() {}\nconst tools = [«a»];\nnew Toolbox({ tools });',
    'unmarked function in a list',
    'toolify',
  ],

  [
    'result_not_assignable',
    producer +
      "export const a = toolify((o: { items: { price: string }[] }) => 1, { use: [dependsOnTool(«order», 'o')] });",
    'The result of order is not assignable to the parameter "o" of a: result.items[].price is number, where string is needed.',
  ],
  [
    'result_not_assignable',
    producer +
      "export const a = toolify((o: { total: number; id: string }) => 1, { use: [dependsOnTool(«order», 'o')] });",
    'result.total is missing',
  ],
  [
    'result_not_assignable',
    "const find = toolify(async (): Promise<string | undefined> => 'a');\nexport const a = toolify((s: string) => 1, { use: [dependsOnTool(«find», 's')] });",
    'may be undefined',
  ],
  [
    'result_not_assignable',
    "const raw = toolify((): string => 'a');\nexport const a = toolify((s: string & { __sku: 1 }) => 1, { use: [dependsOnTool(«raw», 's')] });",
    'result is string',
  ],
  [
    'result_not_assignable',
    "const raw = toolify((): unknown => 1, { name: 'raw_number', use: [toolOutput<number>()] });\nexport const a = toolify((s: string) => 1, { use: [dependsOnTool(«'raw_number'», 's')] });",
    'result is number',
  ],

  [
    'dependency_cycle',
    `@toolset export class A {
      @toolify @dependsOnTool(() => A.prototype.b, 'n') a(n: number) { return 'a'; }
      @toolify @dependsOnAwaitFor(() => A.prototype.c) b() { return 1; }
      @toolify @dependsOnReevaluate(() => A.prototype.d) c() {}
      @toolify @requiresProducerReference('s', «() => A.prototype.a») d(s: string) {}
    }`,
    'These tools wait for each other: A_a → A_b → A_c → A_d → A_a.',
  ],
  [
    'dependency_cycle',
    "const first = toolify(() => 1);\nexport const a = toolify((n: number) => n, { use: [dependsOnTool(first, 'n'), dependsOnAwaitFor(«first», { timing: 'before' })] });",
    'a → first → a',
  ],

  [
    'unaskable_type',
    "export const a = toolify((o: { a: 1 }) => 1, { use: [dependsOnInterrupt(«'o'»)] });",
    'The parameter "o" of a is an object',
  ],
  [
    'unaskable_type',
    "export const a = toolify((o: string | number) => 1, { use: [dependsOnInterrupt(«'o'»)] });",
    'string | number',
  ],
  [
    'contradictory_interrupt',
    "export const a = toolify((n: number) => n, { use: [dependsOnInterrupt('n', { inputType: «'boolean'» })] });",
    "cannot be asked as 'boolean'",
  ],
  [
    'contradictory_interrupt',
    "export const a = toolify((m: 'a' | 'b') => m, { use: [dependsOnInterrupt('m', { choices: «['a', 'c']» })] });",
    'the choice "c"',
  ],
  [
    'contradictory_interrupt',
    "export const a = toolify((s: string) => s, { use: [dependsOnInterrupt('s', { inputType: «'choice'» })] });",
    'no choices',
  ],
  [
    'contradictory_interrupt',
    "export const a = toolify((/** @format password */ s: string) => 1, { use: [dependsOnInterrupt('s', { inputType: «'text'» })] });",
    "asked as 'password'",
  ],

  [
    'unknown_reference_path',
    producer +
      "export const a = toolify((block: { content: string }) => 1, { use: [requiresProducerReference(«'block.contnet'», order)] });",
    'is not in the input of a',
    'Did you mean "content"?',
  ],
  [
    'unknown_reference_path',
    producer +
      "export const a = toolify((p: number) => 1, { use: [requiresProducerReference('p', order, { from: «'items.price'» })] });",
    'is not in the result of order',
    'Did you mean "items[].price"?',
  ],
  [
    'unknown_reference_path',
    producer +
      "export const a = toolify((id: string) => 1, { use: [dependsOnPrivateData('id', 'id'), requiresProducerReference(«'id'», order)] });",
    'is not in the input of a',
    'Name a property that is not hidden.',
  ],
  [
    'invalid_tag',
    '/** @param cuont How many. «@minimum 1» */\nexport const a = toolify((count: number) => 1);',
    '@minimum at @param cuont constrains nothing',
  ],

  [
    'not_json',
    'export const a = toolify((«order»: { items: { price: RegExp }[] }) => 1);',
    'order.items[].price is RegExp, which JSON cannot carry.',
  ],
  [
    'not_json',
    'export const a = toolify((«m»: { by: Map<string, number> }) => 1);',
    'm.by is Map<string, number>',
  ],
  ['not_json', 'export const a = toolify((): «Set<string>» => new Set());', 'result is Set<string>'],
  ['not_json', 'export const a = toolify((«o»: { done?: () => void }) => 1);', 'o.done is a function'],
  ['not_json', 'export const a = toolify((«s»: [string, symbol]) => 1);', 's[1] is symbol'],
  [
    'not_json',
    'class Money { cents = 0; format() {} }\nexport const a = toolify((«m»: Money) => 1);',
    'm.format is a method',
  ],
  [
    'unresolved_type',
    "import type { Gone } from './gone.js';\nexport const a = toolify((«o»: { gone: Gone[] }) => 1);",
    'The type of o.gone[] is not known',
  ],
  [
    'unresolved_type',
    "import type { Gone } from './gone.js';\ninterface Row extends Gone { id: string }\nexport const a = toolify((«o»: Partial<Row>) => 1);",
    'it is built on Row, whose base does not resolve',
  ],
  [
    'unresolved_type',
    "import { gone } from './gone.js';\nclass Row extends gone() {}\nclass Heir extends Row {}\nexport const a = toolify((): «Heir» => new Heir());",
    'it is built on Row, whose base does not resolve',
  ],
  [
    'unresolved_type',
    "import type { Gone } from './gone.js';\ninterface Row extends Gone { id: string }\nexport const a = toolify(({ «id» }: Row) => 1);",
    'it is built on Row, whose base does not resolve',
  ],
  ['unresolved_type', 'export const a = toolify(function <T>(«value»: T) {});', 'it is T'],
  ['unresolved_type', 'export const a = toolify(function («value») {});', 'an implicit any'],
  [
    'large_tool',
    `interface Block { ${Array.from({ length: 900 }, (_, at) => `style${at}?: string;`).join(' ')} }
    export const «a» = toolify((message: { channel: string; blocks?: Block[] }) => 1);`,
    'a costs a model about 6,600 tokens on every request. The largest parts: message.blocks (6,500).',
  ],
  [
    'large_tool',
    `interface Block { inner?: Block[]; ${Array.from({ length: 900 }, (_, at) => `style${at}?: string;`).join(' ')} }
    export const «a» = toolify((blocks: Block[]) => 1);`,
    'The largest parts: blocks (',
  ],
  [
    'nested_input',
    'export const a = toolify((«args»: { id: string }, context: ToolContext) => 1);',
    'wrap all the arguments of a in an object named "args"',
    '{ ...args }',
  ],
  [
    'endless_type',
    'type Nest<T> = { value: T; next?: Nest<T[]> };\nexport const a = toolify((«n»: Nest<string>) => 1);',
    'expands without end',
  ],
  [
    'endless_type',
    'interface Fork<T> { a?: Fork<[T]>; b?: Fork<{ t: T }>; c?: Fork<T[]> }\nexport const a = toolify((«n»: Fork<string>) => 1);',
    'The type of n is too large',
  ],

  [
    'invalid_tag',
    'export const a = toolify((/** «@minimum 1» */ name: string) => 1);',
    '@minimum at name applies to numbers, not to string.',
  ],
  [
    'invalid_tag',
    'interface I {\n/** «@maxLength many» */\ns: string }\nexport const a = toolify((i: I) => 1);',
    'needs a whole number',
  ],
  ['invalid_tag', 'export const a = toolify((/** «@pattern (» */ s: string) => 1);', 'regular expression'],
  [
    'invalid_tag',
    'export const a = toolify((/** «@format colour» */ s: string) => 1);',
    'needs one of date-time',
  ],
  [
    'invalid_tag',
    'export const a = toolify((/** «@minimum 5» @maximum 1 */ n: number) => 1);',
    'allows no value',
  ],
  [
    'invalid_tag',
    'export const a = toolify((/** «@default "x"» */ n?: number) => 1);',
    'is not a value of its type, number',
  ],
  [
    'invalid_option',
    "@toolset(«'orders'») export class A { @toolify a() {} }",
    'takes an options object',
    'prefix, tags',
  ],
  [
    'invalid_option',
    "export const a = toolify(() => 1, { permissions: «'write'» });",
    'must be',
    '["write"]',
  ],
  ['invalid_tag', 'export const a = toolify((/** «@minimum 2 * 1024» */ n: number) => 1);', 'needs a number'],
  ['invalid_tag', 'export const a = toolify((/** «@maxLength 2 MB» */ s: string) => 1);', 'needs a whole'],
  ['invalid_tag', 'export const a = toolify((/** «@pattern /^a$/i» */ s: string) => 1);', 'has no other'],
  ['invalid_tag', 'export const a = toolify((/** «@max 5» */ at: Date) => 1);', 'not to Date'],
  [
    'invalid_tag',
    '/** @param o.size\n * «@maximum 5»\n */\nexport const a = toolify((o: { n: number }) => 1);',
    'constrains nothing',
  ],
  [
    'invalid_tag',
    "type Format<F> = { 'typia.tag'?: { kind: 'format'; value: F } };\nexport const a = toolify((«s»: string & Format<'iri'>) => 1);",
    'not "iri"',
  ],
  [
    'unread_tag',
    "type Even = { 'typia.tag'?: { kind: 'even'; value: undefined; validate: '$input % 2 === 0' } };\nexport const a = toolify((«n»: number & Even) => 1);",
    '@even at n is not enforced',
  ],
  [
    'unread_tag',
    'export const a = toolify((/** Few. «@minimun 1» */ n: number) => 1);',
    '@minimun',
    '@minimum?',
  ],
  ['unread_tag', 'export const a = toolify((/** «@positive» */ n: number) => 1);', '@positive', 'Use one of'],
  [
    'unread_tag',
    '/** @param n\n * «@mxa 1»\n */\nexport const a = toolify((n: number) => 1);',
    '@mxa',
    '@max?',
  ],
  ['unread_tag', 'export const a = toolify((/* «@maximum 1» */ n: number) => 1);', '@maximum', 'Move it'],
  ['unread_tag', 'interface I {\n// «@max 1»\nn: number }\nexport const a = toolify((i: I) => 1);', 'at i.n'],
  [
    'unread_tag',
    'interface I {\nn: number; /** «@max 1» */\nm: number }\nexport const a = toolify((i: I) => 1);',
    'at i.n',
  ],
  [
    'unread_tag',
    '/** «@max 1» */\n\n/** Few. */\ntype N = number;\nexport const a = toolify((n: N) => 1);',
    'at n',
  ],
  [
    'slow_pattern',
    'export const a = toolify((/** «@pattern ^a*a*a*a*a*b$» */ s: string) => 1);',
    'block',
    '@maxLength',
  ],
  [
    'unsafe_pattern',
    'export const a = toolify((/** «@pattern ^(\\d+,?)+$» */ s: string) => 1);',
    'exponential',
  ],
  [
    'result_only_type',
    'class Sum { toJSON() { return "1"; } }\nexport const a = toolify((«o»: { sum: Sum }) => 1);',
    'o.sum is Sum',
    'which is string',
  ],
  [
    'not_offered',
    'class Sum { toJSON() { return "1"; } }\nexport const a = toolify((«o»: { a?: Sum; b: Sum | number }) => 1);',
    'not offered at o.a',
  ],
  [
    'ignored_initializer',
    'class Query { page?: number = 1 }\nexport const a = toolify((«query»: Query) => 1);',
    'query.page would be undefined and not 1',
    '({ page = 1, ...rest }: Dto)',
  ],
  ['result_only_type', 'export const a = toolify((«e»: Error) => 1);', 'e is Error'],
  [
    'skipped_property',
    '@toolset({ requireMarker: false }) export class A { «find» = () => 1; private own = () => 1; n = 1; list() {} }',
    'no tool of A',
  ],
  ['unused_body', '@toolify export class A { x!: string; «execute»() {} }', 'execute() is never called'],
  [
    'missing_prefix',
    "@toolset export class Notes { @toolify list() {} @toolify @dependsOnAwaitFor(«'list'») add() {} }",
    'named "list"',
    "'NOTES_list'",
  ],
  [
    'lost_constraint',
    '/** @maximum 9 */\ntype Digit = number;\nexport const a = toolify((«id»: `id-${Digit}`) => 1);',
    'At id, a constraint',
  ],
  [
    'lost_constraint',
    '/** @maxLength 3 */\ntype Code = string;\nexport const a = toolify((«table»: Record<Code, boolean>) => 1);',
    'At table[key], a constraint',
  ],
];
