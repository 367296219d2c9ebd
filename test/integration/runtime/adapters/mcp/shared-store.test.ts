import pg from 'pg';
import { postgresStore } from 'toolwright/postgres';
import { afterAll, expect, test, vi } from 'vitest';
import { NEW, OLD, open, textOf, using } from '../../../../runtime/adapters/mcp/connect.js';
import { compileShop } from '../../../../runtime/adapters/mcp/shop.js';
import { startPostgres } from '../../../../support/postgres.js';

const openShop = await compileShop();
const postgres = await startPostgres();
const pool = new pg.Pool({ connectionString: await postgres.createDatabase() });
afterAll(async () => {
  await pool.end();
  await postgres.stop();
});

/** One person's own server, on the team's database. Its person answers "always" wherever a form offers that. */
async function desktop(version: string, options = {}) {
  const onForm = vi.fn(({ requestedSchema }) => ({
    action: 'accept',
    content: { approve: true, ...(requestedSchema.properties.always && { always: true }) },
  }));
  const { box } = openShop({ store: postgresStore(pool) });
  return { onForm, ...(await open(box, 'stdio', version, onForm, options)) };
}

test.each([OLD, NEW])('two people on stdio share no approval, handle or reference on %s', async (version) => {
  const [ann, bob] = [await desktop(version), await desktop(version)];
  await ann.call('SHOP_erase', { id: '1' });
  await bob.call('SHOP_erase', { id: '2' });
  expect(bob.onForm).toHaveBeenCalledOnce();

  const order = await ann.call('SHOP_lookup', { id: '7' });
  expect(textOf(await bob.call('SHOP_track', { id: '7' }))).toMatch(/^invalid_reference/);
  await bob.call('SHOP_lookup', { id: '7' });
  const restarted = await desktop(version);
  expect((await restarted.call('SHOP_ship', using(order))).structuredContent).toEqual({ shipped: '7' });
});

test('a stdio server that names its caller keeps an always over a restart', async () => {
  const options = { caller: () => ({ id: 'ann' }) };
  await (await desktop(NEW, options)).call('SHOP_erase', { id: '1' });
  const restarted = await desktop(NEW, options);
  expect((await restarted.call('SHOP_erase', { id: '2' })).isError).toBeUndefined();
  expect(restarted.onForm).not.toHaveBeenCalled();
});
