import { currentUser } from '@/lib/users';
import { Chat } from '../chat';

export default async function Returns() {
  const user = await currentUser();
  return user && <Chat key={user} user={user} api="/api/agent" hint="Return order 7" />;
}
