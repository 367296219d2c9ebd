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

const exportConfig = toolify((db: { user: string; password: string }) => {
  const config = { file: btoa('# Settings\\n'.repeat(10) + 'password=' + db.password), owner: 'ops' };
  return Object.defineProperty(config, 'owner', { enumerable: false });
}, { use: [dependsOnPrivateData('db', 'db')] });
const upload = toolify((config: { file: string }) => void log.push(atob(config.file).slice(-23)),
  { destructive: true, use: [dependsOnTool(exportConfig, 'config')] });
export const configTools = [exportConfig, upload];
`);

const privateData = { db: { user: 'admin', password: 'Hunter2-pw-991' } };

async function restore(sample: string) {
  const { id, records, interrupts } = JSON.parse(
    readFileSync(new URL(`frozen/${sample}`, import.meta.url), 'utf8'),
  );
  const store = memoryStore();
  const claim = await store.create(id, undefined);
  await claim.append(records);
  await claim.release(interrupts);
  m.log.length = 0;
  return { id, interrupts, store };
}

it('a run paused in journal version 2 resumes whole', async () => {
  const { id, interrupts, store } = await restore('journal-v2.json');
  const resume = (answers) => new Toolbox({ tools: m.tools, store }).resume(id, answers, { privateData });
  // That version did not record the tool's safeguards, and its hash counted the order of fields.
  const again = await resume({ [interrupts[0].id]: true });
  expect(again.interrupts).toMatchObject([{ kind: 'approval', untrusted: ['fetchMail'] }]);
  expect(endings(await resume({ [again.interrupts[0].id]: true }))).toEqual(['ok']);
  expect(m.log).toEqual([9007199254740993n, 'admin Hunter2-pw-991', 'scan', new Date(0)]);
});

it('a run paused in journal version 3 restores a secret inside base64, beside a hidden property', async () => {
  const { id, interrupts, store } = await restore('journal-v3.json');
  const box = new Toolbox({ tools: m.configTools, store });
  expect(endings(await box.resume(id, { [interrupts[0].id]: true }, { privateData }))).toEqual(['ok', 'ok']);
  expect(m.log).toEqual(['password=Hunter2-pw-991']);
});
