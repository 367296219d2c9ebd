import { AuthMode, Toolbox } from 'toolwright';
import { describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { calls, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
@toolset({ prefix: 'files', tags: ['disk'] })
export class Files {
  static metadata = new ProviderMetadata({ name: 'files', authModes: [AuthMode.API_KEY], capabilities: [ProviderCapability.READ] });
  constructor(readonly root = 'root') {}
  @toolify list() { return this.root; }
  @toolify({ name: 'peek', tags: ['cheap'], beforeExecute: () => log.push('base hook') })
  @dependsOnTool(() => Files.prototype.list, 'listing')
  read(listing: string) { return listing; }
  @toolify({ permissions: ['delete'] }) erase() {}
  helper() {}
}
@toolset({ prefix: 'cloud' })
export class Cloud extends Files { override list() { return 'cloud ' + this.root; } }
@toolset({ requireMarker: false })
export class OpenSet { ping() { return 'pong'; } private hidden() {} }

export const source = toolify(function source() { return 1; });
export const sink = toolify(function sink(n: number) { return n; }, { use: [dependsOnTool(source, 'n')] });
export const named = toolify(function named(n: number) { return n; }, { use: [dependsOnTool('elsewhere', 'n')] });

export function unmarked(n: number) { return n * 2; }
export const box = new Toolbox({ tools: [unmarked] });
export const inline = box.toolify(function inline() { return 'inline'; });
@box.toolify({ name: 'memo' }) export class Memo { text!: string; }
`);
const { module: library } = await compile(`${preamble}
export const elsewhere = toolify(function elsewhere() { return 5; });
export const looping = toolify(function looping() { return 5; }, { name: 'named', use: [dependsOnAwaitFor('source')] });
`);

const namesWith = (filters, instance = new m.Files()) =>
  new Toolbox().addToolset(instance, filters).tools.map((tool) => tool.name);

describe('toolsets', () => {
  it.each([
    [undefined, ['FILES_list', 'FILES_peek', 'FILES_erase']],
    [{ include: ['peek'] }, ['FILES_peek']],
    [{ exclude: ['peek'] }, ['FILES_list', 'FILES_erase']],
    [{ includeTags: ['cheap', 'delete'] }, ['FILES_peek', 'FILES_erase']],
    [{ includeTags: ['disk'], excludeTags: ['destructive'], exclude: ['list'] }, ['FILES_peek']],
  ])('filter by %j', (filters, names) => {
    expect(namesWith(filters)).toEqual(names);
  });

  it('refuse a filter name that matches nothing, and filters that leave nothing', () => {
    expect(() => namesWith({ exclude: ['erse'] })).toThrow('"erse" matches no tool');
    expect(() => namesWith({ exclude_tags: ['destructive'] })).toThrow('no filter "exclude_tags"');
    expect(() => namesWith({ includeTags: ['admin'] })).toThrow('leave no tool of Files');
    expect(namesWith({ includeTags: ['admin'] }, new m.OpenSet())).toEqual([]);
  });

  it('expose public methods without requireMarker, and carry provider metadata', () => {
    expect(namesWith({}, new m.OpenSet())).toEqual(['OPEN_SET_ping']);
    expect(m.Files.metadata).toMatchObject({ name: 'files', authModes: [AuthMode.API_KEY], scopes: [] });
  });

  it('bind a sibling to the same instance, with overrides and inherited hooks', async () => {
    const box = new Toolbox({ tools: [new m.Files('a'), new m.Cloud('b')] });
    expect([await box.call('FILES_peek'), await box.call('CLOUD_peek')]).toEqual(['a', 'cloud b']);
    expect(m.log).toEqual(['base hook', 'base hook']);
  });

  it("never take another instance's method for a sibling that was filtered out", async () => {
    const box = new Toolbox({ tools: [new m.Files()] }).addToolset(new m.Cloud(), { include: ['peek'] });
    await expect(box.call('CLOUD_peek')).rejects.toThrow('not registered');
  });
});

describe('registering', () => {
  it('takes unmarked functions, and declares through box.toolify', async () => {
    expect(m.box.tools.map((tool) => tool.name)).toEqual(['unmarked', 'inline', 'memo']);
    expect([await m.box.call(m.unmarked, { n: 2 }), await m.box.call(m.inline), m.inline()]).toEqual([
      4,
      'inline',
      'inline',
    ]);
  });

  it('lists entries that a host may change without weakening a check', async () => {
    const box = new Toolbox({ tools: [m.sink, m.source, new m.Files()], grants: ['read'] });
    for (const entry of box.tools) Object.assign(entry, { permissions: ['read'], dependencies: [] });
    expect(await box.call('sink')).toBe(1);
    await expect(box.call('FILES_erase')).rejects.toMatchObject({ code: 'permission_denied' });
  });

  it('refuses options that would be ignored or fail later', async () => {
    expect(() => new Toolbox({ dryRun: true } as never)).toThrow('dryRun does nothing here');
    expect(() => new Toolbox([m.source] as never)).toThrow('{ tools }');
    expect(() => new Toolbox({ store: 'runs.db' as never })).toThrow('must be a Store');
    const box = new Toolbox({ tools: [m.source, new m.Files()] });
    for (const name of ['dry_run', 'dryrun', 'dry-run'])
      await expect(box.call('source', {}, { [name]: true })).rejects.toThrow(`${name} does nothing here`);
    const paused = await box.run([{ tool: 'FILES_erase' }]);
    await expect(box.resume(paused.id, true as never)).rejects.toThrow('Give the answers as');
    expect((await box.resume(paused.id, { [paused.interrupts[0].id]: true })).status).toBe('completed');
  });

  it('says what is wrong with a value that is no tool', () => {
    const box = new Toolbox();
    expect(() => box.addTool([m.source] as never)).toThrow('Spread it');
    expect(() => box.addTool(function plain() {})).toThrow('npx toolwright init');
    expect(() => box.addToolset(new (class Plain {})())).toThrow('Add the plugin');
    expect(() => box.addTool(m.Files)).toThrow('addToolset');
    expect(() => box.addToolset(m.Files)).toThrow('new Files()');
    expect(() => box.addTool(undefined as never)).toThrow('undefined is not a tool');
    expect(() => box.addTool({ ...m.source['~toolwright'], '~toolwright': 99 })).toThrow('newer Toolwright');
  });
});

describe('first use', () => {
  it('reports a duplicate name', async () => {
    await expect(new Toolbox({ tools: [m.source, m.source] }).run([])).rejects.toThrow(
      'Duplicate tool name source',
    );
  });

  it('reports a name that is no tool, until that tool is added', async () => {
    const box = new Toolbox({ tools: [m.named, m.source] });
    await expect(box.call('source')).rejects.toThrow('named depends on elsewhere');
    expect(await box.addTool(library.elsewhere).call('named')).toBe(5);
  });

  it('of a consumer reports a producer that was left out, before anything runs', async () => {
    await expect(new Toolbox({ tools: [m.sink] }).run(calls('sink'))).rejects.toThrow(
      'sink depends on source',
    );
  });

  it('reports a cycle through names from separate builds', async () => {
    const { module: other } = await compile(`${preamble}
      export const source = toolify(function source() {}, { use: [dependsOnAwaitFor('named')] });`);
    await expect(new Toolbox({ tools: [library.looping, other.source] }).run([])).rejects.toThrow(
      'named -> source -> named',
    );
  });
});
