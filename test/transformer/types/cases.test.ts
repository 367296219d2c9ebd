import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { compileSubjects, header, type Subjects, toolOf, unanimous } from './subjects.js';

const cases: { name: string; files: Record<string, string>; accept: unknown[]; reject: unknown[] }[] =
  JSON.parse(readFileSync(new URL('fixtures/cases.json', import.meta.url), 'utf8'));

let subjects: Subjects;

beforeAll(async () => {
  const files = cases.flatMap(({ name, files }) =>
    Object.entries(files).map(([file, text]) => [`${name}/${file}`, text]),
  );
  const tools = cases.map(({ name }, index) => toolOf(index, `import('./${name}/types.js').Subject`));
  subjects = await compileSubjects({ ...Object.fromEntries(files), 'main.ts': header + tools.join('') });
});

test.each(cases)('$name', (sample) => {
  const verdicts = subjects.judgesOf(cases.indexOf(sample));
  for (const value of sample.accept) expect(verdicts(value), JSON.stringify(value)).toEqual(unanimous(true));
  for (const value of sample.reject) expect(verdicts(value), JSON.stringify(value)).toEqual(unanimous(false));
});

test('the checker alone gives the same manifest', () => {
  expect(JSON.stringify(subjects.manifests[1])).toBe(JSON.stringify(subjects.manifests[0]));
});
