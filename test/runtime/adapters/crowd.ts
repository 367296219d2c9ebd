import { setTimeout as sleep } from 'node:timers/promises';
import { Toolbox } from 'toolwright';
import { compile } from '../../support/compile.js';

const source = `
import { dependsOnTool, toolify } from 'toolwright';

export function createTools(currentUser: () => string | undefined, closed: string[], yields: () => Promise<void>) {
  const account = toolify(async (kind: string) => (await yields(), { kind, owner: currentUser() }), { permissions: ['read'] });
  const balance = toolify(
    async (of: { owner?: string }) => (await yields(), of.owner + ' asked by ' + currentUser()),
    { permissions: ['read'], use: [dependsOnTool(account, 'of')] },
  );
  const me = toolify(async () => (await yields(), { owner: currentUser() }), { permissions: ['read'] });
  const close = toolify(
    async (of: { owner?: string }) => {
      await yields();
      closed.push(of.owner + ' closed by ' + currentUser());
      return of.owner + ' closed by ' + currentUser();
    },
    { permissions: ['read'], destructive: true, use: [dependsOnTool(me, 'of')] },
  );
  return [account, balance, me, close];
}
`;

/** Tools that know their user only from the async context, so that every user makes the very same calls. */
export async function compileCrowd() {
  const { module } = await compile(source);
  return (currentUser: () => string | undefined) => {
    let naps = 0;
    const closed: string[] = [];
    return {
      closed,
      box: new Toolbox({ tools: module.createTools(currentUser, closed, () => sleep(naps++ % 5)) }),
    };
  };
}
