import { currentUser } from '@/lib/users';
import { Chat } from './chat';

export default async function Refunds() {
  const user = await currentUser();
  return user && <Chat key={user} user={user} api="/api/chat" hint="Refund order 7" />;
}
