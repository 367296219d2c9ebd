import { cookies } from 'next/headers';

export const USERS = ['Ada', 'Ben'] as const;

export type User = (typeof USERS)[number];

/** A real app would check a session here. */
export async function currentUser(): Promise<User | undefined> {
  const name = (await cookies()).get('user')?.value;
  return USERS.find((user) => user === name);
}
