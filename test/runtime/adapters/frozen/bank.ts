// The tools whose calls are paused in the samples `paused-*.json`.

import { dependsOnTool, toolify } from 'toolwright';

export function createTools(paid: unknown[]) {
  const account = toolify((id: string) => ({ balance: 1000, id }));
  const drop = toolify((table: string) => (paid.push(table), 'Done'), { destructive: true });
  // The fields of `send` and `refund` are not in the order of the alphabet, which the hashes of 0.2.0 counted.
  const send = toolify((to: string, cents: number) => (paid.push(`${cents} to ${to}`), 'Done'), {
    destructive: true,
  });
  const pay = toolify(
    (cents: number, from: { balance: number; id: string }) => (paid.push(`${cents} from ${from.id}`), 'Done'),
    { destructive: true, use: [dependsOnTool(account, 'from')] },
  );
  const refund = toolify(
    (cents: number, to: { id: string; balance: number }) => (paid.push(`${cents} to ${to.id}`), 'Done'),
    { destructive: true, use: [dependsOnTool(account, 'to')] },
  );
  return [account, drop, send, pay, refund];
}
