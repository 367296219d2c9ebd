import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { toolwright } from '../../../support/cli.js';
import { blocksOf } from '../../../support/pages.js';
import { read } from '../../../support/processes.js';
import { repository } from '../../../support/project.js';
import { migrate, projectOf } from './support.js';

const BEFORE = `// Café tools ☕
import { generateText, tool } from "ai"
import { z } from "zod"

// What a guest may order.
const cups = z.number().default(1)
const order = z.object({
	/** From the menu. */
	drink: z.string().describe("The drink 🍵"), // Not food.
	cups,
})

const toolbox = "taken"

export const brew = (room: string) =>
	tool({
		description: "Brew a drink.", // Tuned.
		inputSchema: order,
		execute: async ({ drink, cups }) => {
			/* The margin matters. */
			return \`\${cups} \${drink}
			for \${room}\`
		},
	})

export { generateText, toolbox }
`;

const AFTER = `// Café tools ☕
import { generateText } from "ai"
import { Toolbox } from "toolwright"
import { toAiTools } from "toolwright/ai"

const toolbox = "taken"

// What a guest may order.
type BrewInput = {
	/* From the menu. */
	// Not food.
	/** The drink 🍵 */
	drink: string
	cups?: number
}

export const brew = (room: string) => {
	const toolbox2 = new Toolbox()

	// Tuned.
	/** Brew a drink. */
	toolbox2.toolify(
		async ({ drink, cups = 1 }: BrewInput) => {
			/* The margin matters. */
			return \`\${cups} \${drink}
			for \${room}\`
		},
		{ name: "brew", permissions: ["write"] },
	)

	return toAiTools(toolbox2).brew
}

export { generateText, toolbox }
`;

const asWindowsSavesIt = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test('comments, tabs, quotes, line ends and a byte order mark survive', () => {
  const root = projectOf({ 'a.ts': BEFORE, 'my tools/b.ts': asWindowsSavesIt(BEFORE) });
  expect(migrate(root, '--write')).toContain('Migrated 2 of 2 tools.');
  expect(read(root, 'a.ts')).toBe(AFTER);
  expect(read(root, 'my tools/b.ts')).toBe(asWindowsSavesIt(AFTER));
});

test('without --write it prints a patch of the named paths, and changes nothing', () => {
  const root = projectOf({ 'src/a.ts': BEFORE, 'b.ts': BEFORE });
  const output = migrate(root, 'src');
  expect(output).toMatch(/^--- a\/src\/a\.ts\n/);
  expect(applyPatch(BEFORE, output.split('\n\n')[0] + '\n')).toBe(AFTER);
  expect(output).toMatch(/Would migrate 1 of 1 tool\. Add --write to apply this\.\n$/);
  expect(read(root, 'src/a.ts')).toBe(BEFORE);
});

test('the guide shows what the command writes', () => {
  const [before, after] = blocksOf(read(repository, 'docs/guides/from-zod.md')).filter(
    ({ language }) => language === 'ts',
  );
  const root = projectOf({ 'tools.ts': before.text });
  migrate(root, '--write');
  expect(read(root, 'tools.ts')).toBe(after.text);
});

test('a file that is not UTF-8 keeps its bytes', () => {
  const root = projectOf({});
  const bytes = Buffer.from(BEFORE.replace(/[☕🍵]/gu, ''), 'latin1');
  writeFileSync(join(root, 'a.ts'), bytes);
  expect(migrate(root, '--write')).toContain('brew: its file is not saved as UTF-8');
  expect(readFileSync(join(root, 'a.ts'))).toEqual(bytes);
});

test('what is missing is named', () => {
  const root = projectOf({ 'a.ts': BEFORE, 'b.js': '' });
  const run = (...args: string[]) => {
    const { status, stdout, stderr } = toolwright(['migrate', '--write', ...args], root);
    return `${status} ${stdout}${stderr}`;
  };
  expect(run('c.ts')).toMatch(/^2 There is no file or folder c\.ts/);
  expect(run('b.js')).toMatch(/^2 b\.js is not a TypeScript source file/);
  rmSync(join(root, 'node_modules/toolwright'));
  expect(run()).toMatch(/^2 .*npm install toolwright/);
  rmSync(join(root, 'node_modules/ai'));
  expect(run()).toMatch(/^1 a\.ts was not read: it imports "ai", which is not installed/);
  expect(read(root, 'a.ts')).toBe(BEFORE);
});
