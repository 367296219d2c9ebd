import { readFileSync } from 'node:fs';
import { memoryStore, Toolbox } from 'toolwright';
import { expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { endings, preamble } from '../support.js';

const { module: m } = await compile(`/// <reference lib="dom" />${preamble}
const fetchMail = toolify((db: { user: string; password: string }) =>
  ({ text: db.user + ' ' + db.password, file: new Blob(['scan'], { type: 'image/png' }), at: new Date(0) }),
  { untrusted: true, use: [dependsOnPrivateData('db', 'db')], toModelOutput: ({ text }) => text });
const file = toolify(async (id: bigint, mail: { text: string; file: Blob; at: Date }) =>
  void log.push(id, mail.text, await mail.file.text(), mail.at),
  { permissions: ['write'], use: [dependsOnTool(fetchMail, 'mail')] });
export const tools = [fetchMail, file];
`);

const privateData = { db: { user: 'admin', password: 'Hunter2-pw-991' } };

it('a run paused in journal version 2 resumes whole', async () => {
  const { id, records, interrupts } = JSON.parse(
    readFileSync(new URL('frozen/journal-v2.json', import.meta.url), 'utf8'),
  );
  const store = memoryStore();
  const claim = await store.create(id, undefined);
  await claim.append(records);
  await claim.release(interrupts);

  const resume = (answers) => new Toolbox({ tools: m.tools, store }).resume(id, answers, { privateData });
  // That version did not record the tool's safeguards, and its hash counted the order of fields.
  const again = await resume({ [interrupts[0].id]: true });
  expect(again.interrupts).toMatchObject([{ kind: 'approval', untrusted: ['fetchMail'] }]);
  expect(endings(await resume({ [again.interrupts[0].id]: true }))).toEqual(['ok']);
  expect(m.log).toEqual([9007199254740993n, 'admin Hunter2-pw-991', 'scan', new Date(0)]);
});
