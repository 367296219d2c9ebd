import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { beforeAll, describe, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';
import { repository } from '../../support/project.js';

const everything = `${imports}
  enum Speed { Slow = 'slow', Express = 'express' }
  declare const researcher: { name: string; invoke(): void };
  export const source = toolify(() => ({ text: 'a' }), { alwaysExecute: true, metadata: { a: 1 } });
  @toolset({ prefix: 'orders' })
  export class Orders {
    @toolify async lookup(id: string): Promise<{ id: string }> { return { id }; }
    /** Refund the order. */
    @toolify({ permissions: ['write'], destructive: true })
    @dependsOnTool(() => Orders.prototype.lookup, 'order', { resultScope: 'conversation', revisionPolicy: 'on_validation_error' })
    @dependsOnPrivateData('paymentsKey', 'key')
    @dependsOnInterrupt('method', { prompt: 'Refund to?' })
    @dependsOnAgent(() => researcher, 'notes')
    @dependsOnAwaitFor(source)
    @dependsOnReevaluate(source, { timing: 'before', instanceControl: 'all' })
    @requiresProducerReference('reason', source, { from: 'text' })
    @dryRunCapable
    async refund(reason: string, order: { id: string }, key: string, method: 'credit' | 'card', notes: string, dryRun: boolean): Promise<{ ok: true } | DryRunOutcome> { void dryRun; return { ok: true }; }
  }
  /** @format email */
  type Email = string;
  export const ask = toolify(
    (a: boolean, b: number, c: Speed, d: 3 | 1 | 2, e: Email, /** @format password */ f: string, /** Your name? */ g?: string, h: 'only' = 'only', i?: string) => {},
    { use: [dependsOnInterrupt('a'), dependsOnInterrupt('b'), dependsOnInterrupt('c'), dependsOnInterrupt('d'), dependsOnInterrupt('e'), dependsOnInterrupt('f'),
      dependsOnInterrupt('g'), dependsOnInterrupt('h'), dependsOnInterrupt('i', { choices: ['y', 'x'] })] });
  export const typed = toolify((): unknown => 1, { use: [toolOutput<{ n: number }>()] });
  export const written = toolify(() => new Map(), { use: [toolOutput({ type: 'object', title: 'As written' })] });`;

describe('the manifest', () => {
  let built;
  const tool = (name) => built.manifest.tools.find((one) => one.name === name);
  beforeAll(() => {
    built = analyse({ 'src/orders.ts': everything });
  });

  test('has every kind of dependency, and hides what they fill', () => {
    const source = 'shop/src/orders.ts#source';
    expect(built.diagnostics).toEqual([]);
    expect(tool('ORDERS_refund')).toEqual({
      id: 'shop/src/orders.ts#Orders.refund',
      name: 'ORDERS_refund',
      description: 'Refund the order.',
      hash: expect.stringMatching(/^[0-9a-f]{16}$/),
      inputSchema: {
        type: 'object',
        properties: { reason: { type: 'string' } },
        required: ['reason'],
        additionalProperties: false,
      },
      outputSchema: {
        type: 'object',
        properties: { ok: { type: 'boolean', const: true } },
        required: ['ok'],
        additionalProperties: false,
      },
      permissions: ['write'],
      tags: ['write', 'destructive'],
      destructive: true,
      dryRunCapable: true,
      toolset: 'shop/src/orders.ts#Orders',
      dependencies: [
        {
          kind: 'tool',
          arg: 'order',
          tool: 'shop/src/orders.ts#Orders.lookup',
          resultScope: 'conversation',
          revisionPolicy: 'on_validation_error',
        },
        { kind: 'privateData', arg: 'key', key: 'paymentsKey' },
        {
          kind: 'interrupt',
          arg: 'method',
          prompt: 'Refund to?',
          inputType: 'choice',
          choices: ['credit', 'card'],
        },
        { kind: 'agent', arg: 'notes', agent: 'researcher' },
        { kind: 'awaitFor', tool: source, timing: 'after', instanceControl: 'each' },
        { kind: 'reevaluate', tool: source, timing: 'before', instanceControl: 'all' },
        { kind: 'producerReference', path: 'reason', tool: source, from: 'text' },
      ],
      effects: [],
    });
  });

  test("a parameter's type decides its question, with choices in source order", () => {
    expect(tool('ask').dependencies.map(({ inputType, choices }) => [inputType, ...(choices ?? [])])).toEqual(
      [
        ['boolean'],
        ['number'],
        ['choice', 'slow', 'express'],
        ['choice', 3, 1, 2],
        ['email'],
        ['password'],
        ['text'],
        ['choice', 'only'],
        ['choice', 'y', 'x'],
      ],
    );
    expect(tool('ask').dependencies[6].prompt).toBe('Your name?');
  });

  test('toolOutput overrides the result, and a tool that returns nothing has no output schema', () => {
    expect(tool('typed').outputSchema.properties).toEqual({ n: { type: 'number' } });
    expect(tool('written').outputSchema).toEqual({ type: 'object', title: 'As written' });
    expect(tool('ask')).not.toHaveProperty('outputSchema');
  });

  test('fits the JSON Schema in the package', () => {
    const schema = JSON.parse(readFileSync(join(repository, 'manifest.schema.json'), 'utf8'));
    const validate = new Ajv2020({ allowUnionTypes: true }).compile(schema);
    validate(built.manifest);
    expect(validate.errors).toBe(null);
    expect(
      validate({ ...built.manifest, tools: [{ ...tool('ask'), dependencies: [{ kind: 'tool' }] }] }),
    ).toBe(false);
  });

  test('is the same bytes in another folder and with CRLF, and is plain JSON', () => {
    expect(analyse({ 'src/orders.ts': everything.replaceAll('\n', '\r\n') }).manifestText).toBe(
      built.manifestText,
    );
    expect(built.manifestText).toBe(`${JSON.stringify(built.manifest, null, 2)}\n`);
  });
});

test('the hash follows the contract, and not position, prose or body', () => {
  const variants = {
    same: [
      "/** Old. */ (/** A. */ n: number, p: number, k: string) => n, { use: [dependsOnTool(producer, 'p'), dependsOnPrivateData('k', 'k')] }",
    ],
    prose: [
      "/** New. */ (/** B. */ n: number, p: number, k: string) => n + 1, { description: 'x', use: [dependsOnPrivateData('k', 'k'), dependsOnTool(producer, 'p')] }",
    ],
    input: [
      "(/** @minimum 0 */ n: number, p: number, k: string) => n, { use: [dependsOnTool(producer, 'p'), dependsOnPrivateData('k', 'k')] }",
    ],
    output: [
      "(n: number, p: number, k: string) => String(n), { use: [dependsOnTool(producer, 'p'), dependsOnPrivateData('k', 'k')] }",
    ],
    edge: [
      "(n: number, p: number, k: string) => n, { use: [dependsOnTool(producer, 'p'), dependsOnPrivateData('other', 'k')] }",
    ],
    permission: [
      "(n: number, p: number, k: string) => n, { permissions: ['write'], use: [dependsOnTool(producer, 'p'), dependsOnPrivateData('k', 'k')] }",
    ],
  };
  const files = Object.entries(variants).map(([name, [code]]) => [
    `${name}.ts`,
    `${imports}const producer = toolify((): number => 1);\nexport const t = toolify(${code});`,
  ]);
  const { manifest } = analyse(Object.fromEntries(files));
  const hashes = Object.keys(variants).map(
    (name) => manifest.tools.find(({ id }) => id === `shop/${name}.ts#t`).hash,
  );
  expect(hashes[1]).toBe(hashes[0]);
  expect(new Set(hashes).size).toBe(5);
});
