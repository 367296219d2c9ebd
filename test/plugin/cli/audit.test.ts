import { beforeAll, expect, test } from 'vitest';
import { audit } from '../../../dist/plugin/cli/audit.js';
import { analyse, imports } from '../../support/analyse.js';
import { toolwright } from '../../support/cli.js';
import { writeFiles } from '../../support/project.js';

const source = `${imports}
  const page = async (url: string): Promise<string> => (await fetch(url)).text();
  export const inbox = toolify((): string => '', { untrusted: true });
  export const unread = toolify((): number => 0, { untrusted: true });
  export const sealed = toolify((): string => '', { untrusted: true, withhold: true });
  export const classify = toolify((mail: string): 'spam' | 'ham' => 'ham', { use: [dependsOnTool(sealed, 'mail')] });
  export const quote = toolify((mail: string) => mail, { use: [dependsOnTool(sealed, 'mail')] });
  export const browse = toolify((url: string) => page(url));
  export const ownApi = toolify((url: string) => page(url), { untrusted: false, openWorld: true });
  export const send = toolify((to: string, key: string) => {}, { permissions: ['write'], use: [dependsOnPrivateData('smtp', 'key')] });
  export const wipe = toolify(() => {}, { permissions: ['delete'] });
  export const pay = toolify(() => {}, { permissions: ['write'], needsApproval: true });
  export const maybe = toolify(() => {}, { permissions: ['write'], needsApproval: () => true });
  export const ping = toolify(async (url: string) => void (await fetch(url)));
  export const opaque = toolify((client: any): void => client.go(), { permissions: ['read'], use: [dependsOnPrivateData('client', 'client')] });
  declare const index: { search(words: string): Promise<number> };
  export const lookUp = toolify((words: string) => index.search(words));`;

let built;
beforeAll(() => {
  built = analyse({ 'a.ts': source });
});

const only = (names: string) => ({
  ...built.manifest,
  tools: built.manifest.tools.filter(({ name }) => names.split(' ').includes(name)),
});

test.each([
  ['inbox pay', 'ask', ['inbox → pay: guarded, pay always needs approval']],
  ['inbox maybe', 'ask', ['inbox → maybe: guarded, the runtime asks first']],
  ['inbox maybe', 'deny', ['inbox → maybe: guarded, the runtime refuses the call']],
  ['inbox maybe', 'allow', ["inbox → maybe: open, the toolbox's untrusted policy is 'allow'"]],
  ['inbox wipe', 'allow', ['inbox → wipe: guarded, wipe always needs approval']],
  ['inbox ownApi', 'ask', ['inbox → ownApi: guarded, the runtime asks first']],
  [
    'inbox ping',
    'ask',
    ['inbox → ping: open, ping is read-only and not openWorld, so the runtime does not ask'],
  ],
  [
    'inbox lookUp',
    'ask',
    ['inbox → lookUp: open, lookUp declares no permissions, and makes calls that the build could not follow'],
  ],
  ['inbox opaque', 'ask', []],
  ['unread ping', 'ask', ['unread → ping: guarded, the result has no free text']],
  ['sealed classify ping', 'ask', ['sealed → ping: guarded, the result is withheld']],
  ['sealed quote ping', 'ask', [expect.stringContaining('sealed → ping: open')]],
  ['ownApi send', 'ask', ['smtp → send: guarded, no untrusted text steers send unasked']],
  [
    'browse send',
    'ask',
    [
      'browse → browse: open, browse returns fetched text, and is not marked untrusted',
      'browse → send: open, browse returns fetched text, and is not marked untrusted',
      'smtp → send: open, untrusted text can steer send',
    ],
  ],
])('%s, under %s', (names, policy, expected) => {
  const { paths } = audit(only(names), policy);
  expect(
    paths.map(
      ({ from, to, guarded, reason }) => `${from} → ${to}: ${guarded ? 'guarded' : 'open'}, ${reason}`,
    ),
  ).toEqual(expected);
});

test('an older manifest does not say who vouched, so its unknown calls are ways out', () => {
  const { tools, ...rest } = only('inbox opaque');
  const older = tools.map((tool) => ({ ...tool, declaredReadOnly: undefined }));
  expect(audit({ ...rest, tools: older }, 'ask').paths[0]).toMatchObject({
    to: 'opaque',
    exits: ['unknown'],
    guarded: false,
  });
});

test('the command takes a project or a manifest, and fails on an open path', () => {
  const run = (...args: string[]) => toolwright(['audit', ...args], built.root);
  writeFiles(built.root, { 'safe.json': JSON.stringify(only('inbox maybe opaque')) });
  expect(run()).toMatchObject({ status: 1, stdout: expect.stringContaining('Not guarded:\n  browse → ') });
  expect(run('safe.json')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      /inbox → maybe \(write\)[^]*could not follow:\n {2}opaque\n\n1 path, 0 not guarded/,
    ),
  });
  const { status, stdout } = run('safe.json', '--json', '--untrusted', 'allow');
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      paths: [{ kind: 'untrusted', from: 'inbox', to: 'maybe', exits: ['write'], guarded: false }],
      unchecked: ['opaque'],
    },
  ]);
  expect(run('--untrusted', 'never').status).toBe(2);
});

test('inspect and the graph show effects', () => {
  writeFiles(built.root, { 'ping.json': JSON.stringify(only('ping')) });
  for (const args of [['inspect'], ['graph'], ['graph', '--html']])
    expect(toolwright([...args, 'ping.json'], built.root).stdout).toContain('http_read');
});
