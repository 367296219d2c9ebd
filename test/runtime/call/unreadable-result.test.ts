import { Toolbox } from 'toolwright';
import { expect, test } from 'vitest';
import { compile } from '../../support/compile.js';

test('a write whose result throws when it is read is not retried, and the model is told that it ran', async () => {
  const { module } = await compile(`
    import { toolify } from 'toolwright';
    export const placed: string[] = [];
    export const place = toolify((): { customer: string } => {
      placed.push('order');
      return { get customer(): string { throw new Error('Not loaded with tk-81f3-0093.'); } };
    }, { permissions: ['write'], idempotent: true, retries: 2 });`);
  const box = new Toolbox({ tools: [module.place], privateData: { token: 'tk-81f3-0093' } });
  await expect(box.call('place', {})).rejects.toMatchObject({
    code: 'invalid_output',
    cause: { message: 'Not loaded with {{private:token}}.' },
    message: expect.stringMatching(/do not repeat the call.*Not loaded with \{\{private:token\}\}/),
  });
  expect(module.placed).toEqual(['order']);
});
