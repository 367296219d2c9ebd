import {
  DryRunOutcome,
  PermissionError,
  PermissionFlag,
  PermissionSet,
  requirePermissions,
  Toolbox,
} from 'toolwright';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
const find = toolify(function find(id = 'a') { log.push('find'); return id; });
export const remove = toolify(function remove(reason: string[], id: string, dryRun: boolean) {
  if (reason[0] === 'locked') throw new Error('It is locked.');
  if (dryRun) return new DryRunOutcome({ tool: 'remove', plans: [{ operation: 'delete', target: id, before: { id } }] });
  log.push('remove ' + id + ' ' + reason);
  return id;
}, { permissions: PermissionFlag.WRITE | PermissionFlag.DELETE, use: [dependsOnTool(find, 'id'), dryRunCapable] });
const report = toolify(function report(id: string) { return id; }, { use: [dependsOnTool(remove, 'id')] });
const check = toolify(function check() { return 'checked'; }, { use: [dependsOnAwaitFor(remove)] });
const save = toolify(function save() { log.push('save'); }, { permissions: new PermissionSet(PermissionFlag.WRITE) });
const careless = toolify(function careless(dryRun: boolean) { return 1; }, { permissions: ['write'], use: [dryRunCapable] });
export const tools = [find, remove, report, check, save, careless];
`);

const { READ, WRITE, DELETE, EXPORT } = PermissionFlag;
const toolbox = (options = {}) => new Toolbox({ tools: m.tools, ...options });
const remove: [string, unknown] = ['remove', { reason: ['old'] }];
beforeEach(() => void (m.log.length = 0));

describe('PermissionSet', () => {
  it('is an immutable set of flags, none of which implies another', () => {
    const set = PermissionSet.fromNames(['write', 'read']);
    expect([set.flags, set.toList(), PermissionSet.all().flags]).toEqual([3, ['read', 'write'], 127]);
    expect([set.has(WRITE), set.has(WRITE | DELETE), new PermissionSet(WRITE).has(READ)]).toEqual([
      true,
      false,
      false,
    ]);
    expect(
      set
        .union(['delete'])
        .intersection(new PermissionSet(READ | DELETE))
        .equals(READ | DELETE),
    ).toBe(true);
    expect([set.union(EXPORT).isDestructive(), set.union(DELETE).isDestructive()]).toEqual([false, true]);
    expect(() => Object.assign(set, { flags: 127 })).toThrow(TypeError);
  });

  it('refuses unknown names and flags', () => {
    expect(() => PermissionSet.fromNames(['wirte'])).toThrow('"wirte"');
    expect(() => new PermissionSet(128)).toThrow(TypeError);
    expect(() => toolbox({ grants: 'read' })).toThrow('array of names');
  });

  it('backs requirePermissions, and shows on a function tool', () => {
    expect(() => requirePermissions(READ | WRITE, m.remove.permissions)).toThrow(
      new PermissionError(['delete']),
    );
    expect(() => requirePermissions(PermissionSet.all(), m.remove.permissions)).not.toThrow();
    expect([m.remove.destructive, m.remove.dryRunCapable]).toEqual([true, true]);
  });
});

describe('grants', () => {
  it('are checked before the arguments, and for producers that the runtime adds', async () => {
    expect(endings(await toolbox({ grants: ['read'] }).run(calls('find', ['save', 'bad'])))).toEqual([
      'ok',
      'permission_denied',
    ]);
    expect(endings(await toolbox({ grants: WRITE | DELETE }).run(calls(remove)))).toEqual([
      'dependency_failed',
      'permission_denied',
    ]);
  });

  it("of a run narrow the toolbox's, and never widen them", async () => {
    const outcome = await toolbox({ grants: READ }).run(calls('find', 'save'), { grants: WRITE });
    expect(endings(outcome)).toEqual(['permission_denied', 'permission_denied']);
  });

  it('are checked again on resume', async () => {
    const box = toolbox();
    const paused = await box.run(calls(remove));
    expect(endings(await box.resume(paused.id, answers(paused, true), { grants: READ }))[0]).toBe(
      'permission_denied',
    );
  });
});

describe('a destructive call', () => {
  it('asks for approval, with its arguments and its plan', async () => {
    const box = toolbox();
    const paused = await box.run(calls(remove, remove));
    expect(paused.interrupts[0]).toMatchObject({
      kind: 'approval',
      inputType: 'boolean',
      args: { reason: ['old'] },
      injected: { id: 'a' },
      plan: { plans: [{ operation: 'delete', target: 'a' }] },
    });
    expect(endings(await box.resume(paused.id, answers(paused, 'no', 'yes')))).toEqual([
      'approval_denied',
      'ok',
      'ok',
    ]);
    expect(m.log).toEqual(['find', 'remove a old']);
  });

  it('is found invalid before anyone approves it', async () => {
    const outcome = await toolbox().run(calls(['remove', { reason: 1 }], ['remove', { reason: ['locked'] }]));
    expect(endings(outcome)).toEqual(['invalid_arguments', 'tool_failed', 'ok']);
  });

  it('runs with what was approved, whatever changes meanwhile', async () => {
    const box = toolbox();
    const invocation = box.begin();
    const args = { reason: ['old'] };
    const paused = await invocation.run([{ tool: 'remove', args }]);
    args.reason[0] = (paused.interrupts[0].args!.reason as string[])[0] = 'changed';
    await invocation.run(calls(['find', { id: 'b' }]));
    await box.resume(paused.id, answers(paused, true));
    expect(m.log.at(-1)).toBe('remove a old');
  });

  it('spends an approval once, however it is replayed', async () => {
    const box = toolbox();
    const invocation = box.begin();
    const paused = await invocation.run(calls(remove));
    const resume = (through) => through.resume(paused.id, answers(paused, true));
    const outcomes = await Promise.all([box, box, toolbox({ store: box.store })].map(resume));
    outcomes.push(await resume(box));
    for (const outcome of outcomes) expect(outcome).toEqual({ ...outcomes[0], status: 'completed' });

    expect((await invocation.run(calls(remove))).status).toBe('paused');
    expect((await resume(box)).status).toBe('paused');
    expect(m.log).toEqual(['find', 'remove a old', 'find']);
  });

  it('follows the policy', async () => {
    expect(await toolbox({ destructive: 'allow' }).call(...remove)).toBe('a');
    await expect(toolbox().call(...remove)).rejects.toMatchObject({ code: 'approval_denied' });
    expect(() => toolbox({ destructive: 'deny' })).toThrow('remove is destructive');
    expect(() => toolbox({ destructive: 'never' })).toThrow("'ask', 'allow' or 'deny'");
  });
});

describe('a dry run', () => {
  it('runs readers, takes plans, skips their consumers and asks no approval', async () => {
    const outcome = await toolbox().run(calls(remove, 'report', 'check'), { dryRun: true });
    expect(outcome.status).toBe('completed');
    expect(endings(outcome)).toEqual(['ok', 'skipped', 'ok', 'ok']);
    expect(outcome.calls[0].output).toStrictEqual(
      new DryRunOutcome({
        tool: 'remove',
        plans: [{ operation: 'delete', target: 'a', before: { id: 'a' } }],
      }),
    );
    expect(m.log).toEqual(['find']);
  });

  it('does not enter other writers, and holds capable tools to their word', async () => {
    expect(endings(await toolbox().run(calls('save', 'careless'), { dryRun: true }))).toEqual([
      'dry_run_unsupported',
      'invalid_output',
    ]);
    expect(m.log).toEqual([]);
  });

  it('is set by the host alone', async () => {
    await expect(toolbox().call('careless', { dryRun: true })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });
});
