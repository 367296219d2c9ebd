import { join } from 'node:path';
import * as validators from 'class-validator';
import { buildSync } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { node } from '../../support/processes.js';
import { compilerOptions, createProject, repository } from '../../support/project.js';
import { sketch } from './sketch.js';
import { compileSubjects, header, type Subjects, toolOf, unanimous } from './subjects.js';

const tsconfig = JSON.stringify({ compilerOptions: { ...compilerOptions, experimentalDecorators: true } });
const packages = ['class-validator', 'class-transformer'];
const uuid = (version: number, variant = 'a') => `123e4567-e89b-${version}2d3-${variant}456-426614174000`;

/** A decorator, its arguments, the property's type, and values that class-validator itself is asked about. */
const samples: [string, unknown[], string, unknown[]][] = [
  ['IsNotEmpty', [], 'string', ['', ' ']],
  ['Equals', [true], 'boolean', [true, false]],
  ['IsIn', [['a', 'b']], 'string', ['a', 'c']],
  ['IsIn', [['a', 'c']], "'a' | 'b' | 'c'", ['a', 'b', 'c']],
  ['IsIn', [[1, 2], { each: true }], 'number[]', [[1, 2], [1, 3], []]],
  ['IsEnum', [{ low: 1, high: 2 }], 'number', [2, 3]],
  ['IsInt', [], 'number', [1, 1.5]],
  ['IsNumber', [{ maxDecimalPlaces: 2 }], 'number', [1.25, 1.255, 3]],
  ['Min', [1], 'number', [1, 0.9]],
  ['Max', [100, { message: 'Too much.' }], 'number', [100, 100.1]],
  ['Max', [5, { each: true }], 'number[]', [[5], [1, 6]]],
  ['Max', [5, { each: true }], 'number', [5, 6]],
  ['IsPositive', [], 'number', [0, 0.1]],
  ['IsNegative', [], 'number', [0, -0.1]],
  ['IsDivisibleBy', [2.5], 'number', [4, 5]],
  ['IsLatitude', [], 'number', [-90, 90.1]],
  ['IsLongitude', [], 'number', [180, -181]],
  ['MinLength', [2], 'string', ['ab', '😀']],
  ['MaxLength', [1], 'string', ['ab', '😀']],
  ['Length', [1, 2], 'string', ['', 'ab', 'abc']],
  ['Length', [2], 'string', ['a', 'abc']],
  ['Matches', [/^[a-z]+$/], 'string', ['ab', 'aB']],
  ['Matches', [new RegExp('^\\@\\d'), { each: true }], 'string[]', [['@1'], ['1']]],
  ['Matches', ['b+'], 'string', ['abc', 'ac']],
  ['Contains', ['a.'], 'string', ['xa.y', 'ab']],
  ['IsEmail', [], 'string', ['a.b+c@example.com', 'a@localhost', 'a@b.c', 'a', `${'a'.repeat(65)}@b.co`]],
  [
    'IsUrl',
    [],
    'string',
    [
      'https://a.example.com/b?c#d',
      'http://10.0.0.1:80',
      'http://localhost',
      'file:///etc',
      'javascript:1',
      'http://a.1',
    ],
  ],
  ['IsUrl', [{ protocols: ['https'], require_tld: false }], 'string', ['https://localhost/', 'http://a.com']],
  ['IsUUID', [], 'string', [uuid(1), uuid(7), uuid(9), uuid(4, '1'), 'x']],
  ['IsUUID', ['4'], 'string', [uuid(4), uuid(1)]],
  ['IsFQDN', [], 'string', ['example.com', 'localhost']],
  ['IsIP', [4], 'string', ['192.0.2.1', '::1']],
  ['IsIP', ['6'], 'string', ['192.0.2.1', '::1']],
  [
    'IsDateString',
    [],
    'string',
    ['2030-01-31', '2030-01-31T09:00', '2030-01-31T09:00:00.1+01:00', '2030-13-01', 'soon'],
  ],
  ['IsAlpha', [], 'string', ['aB', 'a1', '']],
  ['IsAlphanumeric', [], 'string', ['a1', 'a_']],
  ['IsNumberString', [], 'string', ['-1.5', '.5', '1.', '1e3']],
  ['IsBooleanString', [], 'string', ['0', 'true', 'yes']],
  ['IsAscii', [], 'string', ['a~', 'é']],
  ['IsMongoId', [], 'string', ['a'.repeat(24), 'a'.repeat(23)]],
  ['IsHexColor', [], 'string', ['#fff', 'ffffff00', '#fffff']],
  ['ArrayNotEmpty', [], 'number[]', [[], [1]]],
  ['ArrayMinSize', [2], 'number[]', [[1], [1, 2]]],
  ['ArrayMaxSize', [1], 'number[]', [[1], [1, 2]]],
  [
    'ArrayUnique',
    [{ message: 'Once.' }],
    'number[]',
    [
      [1, 1],
      [1, 2],
    ],
  ],
];

describe('arguments are judged as class-validator judges them', () => {
  let subjects: Subjects;
  beforeAll(async () => {
    const written = (value) => (value instanceof RegExp ? String(value) : JSON.stringify(value));
    const tools = samples.map(
      ([name, args, type], at) =>
        `class D${at} { @is.${name}(${args.map(written).join()}) field!: ${type} }\n${toolOf(at, `D${at}`)}`,
    );
    const main = `${header}import * as is from 'class-validator';\n${tools.join('')}`;
    subjects = await compileSubjects({ 'main.ts': main, 'tsconfig.json': tsconfig }, packages);
  });

  test.each(samples.map((sample, at) => [...sample, at] as const))(
    '%s %j on %s',
    (name, args, _, values, at) => {
      class Dto {
        field: unknown;
      }
      Reflect.get(validators, name)(...args)(Dto.prototype, 'field');
      const verdicts = values.map(
        (field) => validators.validateSync(Object.assign(new Dto(), { field })).length === 0,
      );
      expect(new Set(verdicts).size).toBe(2);
      expect(values.map((field) => subjects.judgesOf(at)({ field }))).toEqual(verdicts.map(unanimous));
    },
  );
});

function analyse(source: string) {
  const main = `${header}import * as is from 'class-validator';
    import { IsIn, Max as AtMost } from 'class-validator';
    import { Transform, Type } from 'class-transformer';\n${source}`;
  const compiler = new Compiler({
    directory: createProject({ 'main.ts': main, 'tsconfig.json': tsconfig }, packages),
  });
  const compilation = compiler.compile();
  compiler.close();
  return compilation;
}

test('the rules follow a class wherever it goes, but not into a result', () => {
  const { manifest, diagnostics } = analyse(`
    const LIMIT = 8;
    const SHAPES = { code: /^a/ };
    enum Role { User = 'user', Admin = 'admin' }
    class Line { @AtMost(LIMIT, { message: () => 'No.' }) seats!: number }
    class Order {
      @is.ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
      @is.IsOptional() @is.IsNotEmpty() @is.Matches(SHAPES.code) code?: string | null;
      @is.IsEnum(Role) role!: string;
      @IsIn(Object.values(Role), { each: true }) roles!: string[];
      @IsIn([Role.User]) own!: Role;
    }
    class Kept extends Line { declare seats: number }
    class Replaced extends Line { @is.Min(1) override seats = 1 }
    declare function PartialType<T>(base: new () => T): new () => Partial<T>;
    class Patch extends PartialType(Line) {}
    export const a = toolify(({ ...order }: Order, kept: Kept, replaced: Replaced, patch: Patch): Order => order);
    @toolify export class B { @AtMost(3) n!: number }`);
  expect(diagnostics).toEqual([]);
  const tool = (name) => manifest.tools.find((one) => one.name === name);
  const { lines, code, role, roles, own, kept, replaced, patch } = tool('a').inputSchema.properties;
  for (const line of [lines.items, kept, patch])
    expect(line.properties.seats).toEqual({ type: 'number', maximum: 8 });
  expect(replaced.properties.seats).toEqual({ type: 'number', minimum: 1 });
  expect(code.anyOf).toEqual([{ type: 'string', minLength: 1, pattern: '^a' }, { type: 'null' }]);
  expect([role.enum, roles.items.enum, own.const]).toEqual([['user', 'admin'], ['user', 'admin'], 'user']);
  expect(sketch(tool('a').outputSchema)).not.toMatch(/maximum|pattern|minLength/);
  expect(tool('a').outputSchema.properties.role).toEqual({ type: 'string' });
  expect(tool('b').inputSchema.properties.n.maximum).toBe(3);
});

test('the rules follow a renamed key, and a lookup that leaves them behind gets a warning', () => {
  const { manifest, diagnostics } = analyse(`
    class Line { @AtMost(8) seats!: number; @is.IsString() note!: string }
    type Renamed = { [Key in keyof Line as \`new_\${Key}\`]: Line[Key] };
    export const a = toolify((change: Renamed) => 1);
    export const b = toolify((seats: Line['seats']) => 1);
    export const c = toolify((note: Line['note'], /** @max 8 */ again: Line['seats']): Line['seats'] => 1);`);
  expect(manifest.tools[0].inputSchema.properties.change.properties.new_seats.maximum).toBe(8);
  expect(diagnostics).toMatchObject([{ code: 'lost_constraint', message: expect.stringContaining('seats') }]);
});

test('each decorator that is not enforced gets a warning, unless its class is only a result', () => {
  const { manifest, diagnostics } = analyse(`
    declare const configured: number;
    const IsSlug = () => (target: object, key: string) => is.Matches(/^a/)(target, key);
    const Column = () => () => {};
    class Dto {
      @is.IsPhoneNumber() phone!: string;
      @IsSlug() @Column() slug!: string;
      @Transform(({ value }) => value) name!: string;
      @AtMost(configured) late!: number;
      @is.Min(1, { groups: ['create'] }) grouped!: number;
      @is.ValidateIf((dto) => dto.late > 1) @is.Min(1) conditional!: number;
      @is.Matches(/a/i) flagged!: string;
      @is.IsEmail({ allow_display_name: true }) mail!: string;
      @is.IsString() loose: any;
      @is.IsDefined() needed?: string;
    }
    class Row { @is.IsJSON() text!: string }
    export const a = toolify((dto: Dto): Row => ({ text: '' }));`);
  expect(
    diagnostics.map(({ code, message }) => `${code} ${message.replace(' is not enforced.', '')}`),
  ).toEqual(
    [
      '@IsPhoneNumber at dto.phone',
      '@IsSlug at dto.slug',
      '@Transform at dto.name',
      '@AtMost at dto.late',
      '@Min at dto.grouped',
      '@ValidateIf at dto.conditional',
      '@Matches at dto.flagged',
      '@IsEmail at dto.mail',
      '@IsString at dto.loose',
      '@IsDefined at dto.needed',
    ].map((place) => `unread_tag ${place}`),
  );
  expect(JSON.stringify(manifest.tools[0].inputSchema)).not.toMatch(/minimum|pattern/);
});

test('a pattern that can take exponential time is refused', () => {
  const { diagnostics } = analyse(`class Dto { @is.Matches(/^(a+)+$/) text!: string }
    export const a = toolify((dto: Dto) => 1);`);
  expect(diagnostics).toMatchObject([{ code: 'unsafe_pattern' }]);
});

test('an initializer that would not run is refused, wherever a model may leave its field out', () => {
  const { diagnostics } = analyse(`
    class Query { @is.Min(1) page?: number = 1; size = 20 }
    class Blank { note?: string = undefined }
    class Sorted extends Query { by: string | undefined = 'id' }
    export const a = toolify((plain: Query, picked: Pick<Query, 'page'>, nested: { all: Sorted[] }) => 1);
    export const b = toolify(({ ...query }: Query) => 1);
    export const c = toolify(({ page = 1, ...rest }: Query): Query => ({ page, ...rest }));
    export const d = toolify((whole: Required<Query>, blank: Blank, patch: Partial<Omit<Query, 'page'>>) => 1);
    @toolify export class E { page?: number = 1; run() { return this.page ?? 0; } }`);
  expect(diagnostics.map(({ code, message }) => `${code} ${message.split(' ')[0]}`).sort()).toEqual(
    ['nested.all[].by', 'nested.all[].page', 'page', 'picked.page', 'plain.page'].map(
      (path) => `ignored_initializer ${path}`,
    ),
  );
});

describe.each(['tsc commonjs', 'tsc esnext', 'esbuild', 'minified'])(
  'a DTO that a package compiled: %s',
  (how) => {
    const dtos = `import { IsEnum, IsIn, IsInt, IsOptional, Length, Matches, Max as AtMost, Min } from 'class-validator';
    const LIMIT = Number('3');
    export enum Way { Card = 'card', Cash = 'cash' }
    export class Refund {
      @IsInt() @Min(-5) @AtMost(100, { message: () => 'Less.' }) cents!: number;
      @IsOptional() @Matches(/^o\\d+$/) @Length(2, 9) order?: string;
      @IsIn(['a', 'b'], { each: true }) tags!: string[];
      @IsEnum(Way) way!: Way;
      note?: string;
    }
    export class Late extends Refund { @AtMost(LIMIT) days!: number }
    export class Plain { cents!: number }`;
    const main = (from: string) => `import { toolify } from 'toolwright';
    import { Late, Plain, Refund } from '${from}';
    class Urgent extends Refund {}
    export const a = toolify((dto: Refund, part: Pick<Urgent, 'cents'>, plain: Plain): Late => new Late());
    export const b = toolify((dto: Late) => 1);`;

    function compile(isInstalled: boolean, dependencies: object = { 'class-validator': '*' }) {
      const home = 'node_modules/dtos';
      const options = { ...compilerOptions, experimentalDecorators: true, emitDecoratorMetadata: true };
      const output = {
        declaration: true,
        module: how.split(' ')[1] ?? 'esnext',
        moduleResolution: 'bundler',
      };
      const directory = createProject(
        {
          'tsconfig.json': tsconfig,
          'main.ts': main(isInstalled ? 'dtos' : './dtos.js'),
          'dtos.ts': dtos,
          'dtos.json': JSON.stringify({
            compilerOptions: { ...options, ...output, outDir: home },
            files: ['dtos.ts'],
          }),
          [`${home}/package.json`]: JSON.stringify({ name: 'dtos', main: 'dtos.js', dependencies }),
        },
        packages,
      );
      if (isInstalled)
        node(directory, join(repository, 'node_modules/typescript/bin/tsc'), '-p', 'dtos.json');
      if (!how.startsWith('tsc')) {
        const [entry, outdir] = [join(directory, 'dtos.ts'), join(directory, home)];
        buildSync({ entryPoints: [entry], outdir, format: 'esm', minify: how === 'minified' });
      }
      const compiler = new Compiler({ directory });
      const { manifest, diagnostics } = compiler.compile();
      compiler.close();
      const warned = diagnostics.map(({ code, message }) => `${code} ${/at (.*?) are/.exec(message)?.[1]}`);
      return { schema: manifest.tools[0].inputSchema, warned };
    }

    test('is enforced as its source is, or gets one warning for each tool', () => {
      const { schema, warned } = compile(true);
      if (how === 'minified')
        return expect(warned).toEqual(Array(2).fill(expect.stringMatching(/^compiled_dto dto\./)));
      expect(JSON.stringify(schema)).toContain('"minimum":-5');
      expect(schema).toEqual(compile(false).schema);
      expect(warned).toEqual(['compiled_dto dto.days']);
    });

    test('is read in the same way if the package does not list class-validator', () => {
      expect(compile(true, {})).toEqual(compile(true));
    });
  },
);
