import { cookies } from 'next/headers';
import type { ReactNode } from 'react';
import { currentUser, USERS } from '@/lib/users';
import './style.css';

export const metadata = { title: 'Support' };

async function signIn(form: FormData) {
  'use server';
  (await cookies()).set('user', form.get('user') as string, { httpOnly: true, sameSite: 'lax' });
}

export default async function Layout({ children }: { children: ReactNode }) {
  const user = await currentUser();
  return (
    <html lang="en">
      <body>
        <h1>{user ? `Hello, ${user}` : 'Support'}</h1>
        <form action={signIn}>
          <a href="/">Refunds</a>
          <a href="/agent">Returns</a>
          {USERS.filter((name) => name !== user).map((name) => (
            <button key={name} name="user" value={name}>
              Sign in as {name}
            </button>
          ))}
        </form>
        {children}
      </body>
    </html>
  );
}
