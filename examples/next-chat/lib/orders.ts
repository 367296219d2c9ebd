import { currentUser, type User } from './users';

export interface Order {
  id: string;
  item: string;
  /** In euros. */
  total: number;
  status: 'paid' | 'refunded';
}

const ORDERS: Record<User, Order[]> = {
  Ada: [{ id: '7', item: 'Teapot', total: 42, status: 'paid' }],
  Ben: [{ id: '7', item: 'Bicycle', total: 380, status: 'paid' }],
};

/** Only the signed-in user's orders can be found. */
export async function findOrder(id: string): Promise<Order | undefined> {
  const user = await currentUser();
  return user && ORDERS[user].find((order) => order.id === id);
}
