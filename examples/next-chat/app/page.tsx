import { cookies } from 'next/headers';
import { currentUser, USERS } from '@/lib/users';
import { Chat } from './chat';

async function signIn(form: FormData) {
  'use server';
  (await cookies()).set('user', form.get('user') as string, { httpOnly: true, sameSite: 'lax' });
}

export default async function Page() {
  const user = await currentUser();
  return (
    <main>
      <h1>{user ? `Hello, ${user}` : 'Support'}</h1>
      <form action={signIn}>
        {USERS.filter((name) => name !== user).map((name) => (
          <button key={name} name="user" value={name}>
            Sign in as {name}
          </button>
        ))}
      </form>
      {user && <Chat key={user} />}
    </main>
  );
}
