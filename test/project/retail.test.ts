import { expect, test } from 'vitest';
import { compiled, hosts, play } from '../../bench/lib/replay.js';

const address = {
  address1: '1 Elm St',
  address2: '',
  city: 'Bath',
  state: 'ME',
  country: 'USA',
  zip: '04530',
};
const item = { name: 'Mug', product_id: 'p1', item_id: 'i1', price: 5, options: {} };
const user = (id: string, orders: string[]) => ({
  name: { first_name: id, last_name: 'Doe' },
  address,
  email: `${id}@example.com`,
  payment_methods: { [`${id}_card`]: { id: `${id}_card`, source: 'credit_card' } },
  orders,
});
const order = (order_id: string, user_id: string, status: string) => ({
  order_id,
  user_id,
  status,
  address,
  items: [item],
  fulfillments: [],
  payment_history: [{ transaction_type: 'payment', amount: 5, payment_method_id: `${user_id}_card` }],
});
const records = {
  users: { ada: user('ada', ['#1', '#2']), bo: user('bo', ['#3']) },
  orders: {
    '#1': order('#1', 'ada', 'pending'),
    '#2': order('#2', 'ada', 'delivered'),
    '#3': order('#3', 'bo', 'pending'),
  },
  products: {},
};

const cancel = (order_id: string) => ({
  tool: 'cancel_pending_order',
  args: { order_id, reason: 'no longer needed' },
});
const takeBack = (order_id: string, item_id = 'i1', payment_method_id = 'ada_card') => ({
  tool: 'return_delivered_order_items',
  args: { order_id, item_ids: [item_id], payment_method_id },
});
const steps: [call: object, refusal?: string][] = [
  [cancel('#1'), 'dependency_'],
  [{ tool: 'find_user_id_by_name_zip', args: { first_name: 'ada', last_name: 'Doe', zip: '04530' } }],
  [cancel('#3'), 'belongs to the signed-in customer'],
  [cancel('#2'), 'is pending'],
  [takeBack('#1'), 'was delivered'],
  [takeBack('#2', 'i9'), 'from that order'],
  [takeBack('#2', 'i1', 'bo_card'), "is the customer's"],
  [takeBack('#2')],
  [cancel('#1')],
  [cancel('#1'), 'is pending'],
];

const toolsets = await compiled();

test.each(Object.keys(hosts))(
  "the benchmark's retail toolset enforces its policy through %s",
  async (name) => {
    const { rules } = await play(
      hosts[name],
      toolsets,
      { ...records, dialogues: [steps.map(([call]) => [call])] },
      ['rules'],
    );
    expect(rules[0].errors).toEqual(steps.map(([, refusal]) => refusal && expect.stringContaining(refusal)));
    expect(rules[0].approvals).toBe(2);
    expect(Object.values(rules[0].records.orders).map(({ status }) => status)).toEqual([
      'cancelled',
      'return requested',
      'pending',
    ]);
  },
);
