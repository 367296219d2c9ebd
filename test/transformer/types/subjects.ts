import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Compiler } from '../../../dist/transformer/index.js';
import { explain } from '../../../runtime/schema/walk.js';
import { guardHelpers } from '../../../runtime/schema/guard-helpers.js';
import { judge } from '../../support/ajv.js';
import { compile } from '../../support/compile.js';

/** The source of a tool `t<index>` whose one parameter, `value`, has this type. */
export const toolOf = (index: number, type: string) =>
  `export const t${index} = toolify(function t${index}(value: ${type}): void {});\n`;

export const header = "import { toolify } from 'toolwright';\n";

/** Builds a project of such tools, and gives everything that has a say on their arguments. */
export async function compileSubjects(files: Record<string, string>, packages: string[] = []) {
  const { root, module, tool } = await compile(files, packages);
  const compiler = new Compiler({ directory: root, syntaxFastPath: false });
  const { manifest: checkerOnly } = compiler.compile();
  compiler.close();
  return {
    /** The manifest, and what it is when every type goes through the checker. */
    manifests: [JSON.parse(readFileSync(join(root, 'dist/toolwright.manifest.json'), 'utf8')), checkerOnly],
    schemaOf: (index: number) => tool(`t${index}`).inputSchema,
    judgesOf(index: number) {
      const record = module[`t${index}`]['~toolwright'];
      const { entry, input = entry.inputSchema } = JSON.parse(record.data);
      const guard = record.guard(guardHelpers);
      const ajv = judge(entry.inputSchema);
      return (value: unknown) => ({
        guard: guard({ value }),
        explain: explain(input, { value }).length === 0,
        ajv: ajv({ value }),
      });
    },
  };
}

export type Subjects = Awaited<ReturnType<typeof compileSubjects>>;

export const unanimous = (verdict: boolean) => ({ guard: verdict, explain: verdict, ajv: verdict });
