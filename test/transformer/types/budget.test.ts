import { expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';

const lines = (count: number, line: (at: number) => string, between = '\n') =>
  Array.from({ length: count }, (_, at) => line(at)).join(between);
const anything = `type Anything = ${lines(700, (at) => `Kind${at}`, '|')};`;

const vocabularies = {
  'generic roles': `${anything}
    type Role<T, Name extends string> = { kind: 'role' } & Omit<Common, Name> & { [Key in Name]: T };
    type Value<T, Name extends string> = T | Role<T, Name> | readonly (T | Role<T, Name>)[];
    interface Common { ${lines(120, (at) => `field${at}?: Value<Anything | string, 'field${at}'>;`)} }
    ${lines(700, (at) => `interface Kind${at} extends Common { kind: 'kind${at}' }`)}`,
  'plain unions': `${anything}
    ${lines(700, (at) => `interface Kind${at} { ${lines(20, (field) => `f${field}?: Anything | string;`)} }`)}`,
  'a long chain': lines(3000, (at) => `interface Kind${at} { next?: Kind${(at + 1) % 3000} }`),
  'a wide ring': lines(
    9000,
    (at) => `interface Kind${at} { next?: Kind${(at + 1) % 9000}; far?: Kind${(at * 7 + 3) % 9000}[] }`,
  ),
};

test.each(Object.keys(vocabularies))(
  'a vocabulary of %s is refused, and costs the next tool nothing',
  (name) => {
    const { diagnostics, manifest } = analyse({
      'main.ts': `${imports}${vocabularies[name]}
      export const keep = toolify((entry: Kind0) => 0);
      export const small = toolify((patch: Partial<{ tags: string[] }>) => patch);`,
    });
    expect(diagnostics).toMatchObject([{ code: 'endless_type', severity: 'error' }]);
    expect(manifest.tools.map((tool) => tool.name)).toEqual(['small']);
  },
);
