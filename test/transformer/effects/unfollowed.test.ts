import { basename } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';

const operations = (names: string) => names.replace(/\w+/g, '$&(...given: unknown[]): Promise<string>;');

const types = `
  interface RequestInit { method?: string; headers?: object }
  export interface Users { ${operations(
    'get me list retrieve findMany findUniqueOrThrow findAndCount batchGetItem usersGet usersList getPost getCommit json ' +
      'del refund getOrCreate findOneAndUpdate getAndFrobnicate searchReplace checkOut shuffleList markAsRead postList ' +
      'listCreate resolveIssue selectOption request call query execute graphql send fetch',
  )} }
  export interface Rows extends PromiseLike<string> {
    select(): Rows; where(): Rows; eq(): Rows; single(): Rows; update(): Rows; frobnicate(): Rows; unref(): void;
  }
  export interface Plan { where(): Plan; page(): Promise<string>; execute(): Promise<string>; promise(): Promise<string>; get(): Promise<string> }
  export interface Client {
    users: Users;
    (table: string): Rows;
    sql(parts: TemplateStringsArray, ...values: unknown[]): Rows;
    selectFrom(): Plan; deleteFrom(): Plan; getObject(): Plan; putObject(): Plan; getContainer(): Plan; actor(): Plan;
    findJob(): Promise<Plan>;
    slug(text: string): string;
    setTag(text: string): void;
    track(text: string): void; produce(text: string): boolean; cache: { remove(text: string): void };
    publish(text: string): void;
    emit(name: string): boolean; dispatch(action: string): string; on(name: string, listener: (error: Error) => void): void;
    setItem(text: string): void; storage: { setString(text: string): void };
    httpRequest(url: string, init?: RequestInit): Promise<string>;
    sendLoggingMessage(text: string): Promise<void>; writeToString(text: string): Promise<string>;
    reportProgress(done: number): void; assertOwner(id: string): void; logVisit(id: string): void; recordError(id: string): void;
    run(sql: string): void;
    rimrafSync(path: string): void;
    ship(done: (error?: Error) => void): void;
    maybe(): void | Promise<void>;
    chat(): AsyncIterable<string>;
    post(): { subscribe(): void; pipe(): { subscribe(): void } };
  }`;

const sdk = {
  'node_modules/sdk/package.json': JSON.stringify({ name: 'sdk', types: 'index.d.ts' }),
  'node_modules/sdk/index.d.ts': `${types}
    export const client: Client;
    export class GetObjectCommand {}
    export class PutObjectCommand {}
    export class Doc {
      set(key: string): void; delete(key: string): void; save(): void; removeSync(): this;
      remove(): this; replaceWith(text: string): this; start(): this;
    }
    export const settings: Doc, page: Doc, recent: LRUCache, conf: Conf;
    export class LRUCache { delete(key: string): boolean }
    export class Conf { set(key: string): this; delete(key: string): boolean }
    export function parseDoc(text: string): Doc;
    export function gql(parts: TemplateStringsArray): object;`,
  'node_modules/p-retry/package.json': JSON.stringify({ name: 'p-retry', types: 'index.d.ts' }),
  'node_modules/p-retry/index.d.ts': 'export function retry<T>(work: () => Promise<T>): Promise<T>;',
  'node_modules/rxjs/package.json': JSON.stringify({ name: 'rxjs', types: 'index.d.ts' }),
  'node_modules/rxjs/index.d.ts': `export class Subscriber<T> { next(value: T): void }
    export class Subject<T> { next(value: T): void }
    export class Observable { constructor(start: (subscriber: Subscriber<string>) => void) }`,
  'types.ts': types,
  'exported.ts': `export const exported: Record<string, (text: string) => string> = { same: (text) => text };
    export const hooks = { onPaid: (text: string) => {} };`,
};

const head = `${imports}import { Conf, Doc, GetObjectCommand, PutObjectCommand, conf, gql, page, parseDoc, recent, settings } from 'sdk';
  import type { Client as Vendor } from 'sdk';
  import { EventEmitter } from 'node:events';
  import { Observable, Subject } from 'rxjs';
  import { exported, hooks } from './exported.js';
  declare const formats: Map<string, (text: string) => string>, table: typeof exported, provider: () => string;
  declare const own: {
    handle(text: string): string; onPaid(text: string): void; includeSnapshot(path: string): void;
    sdk(): Promise<Vendor>; fork(): Promise<Vendor>;
  };
  import { retry } from 'p-retry';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { lookup, resolveMx } from 'node:dns/promises';
  import { Pool } from 'pg';
  declare const incoming: { method: string; url: string }, loose: any, GetUserDocument: object, DropUserDocument: object;
  const openDoc = () => new Doc();
  const twice = async <T>(work: (text: string) => T) => [await work('a'), await work('b')];`;

const lines = (text: string) => text.trim().split(/\n\s*/);

const refused = lines(`
  await client.users.del(text)
  client.users.refund(text)
  void client.users.del(text).catch(() => {})
  await client.users.getOrCreate()
  await client.users.findOneAndUpdate()
  await client.users.getAndFrobnicate()
  await client.users.searchReplace()
  await client.users.checkOut()
  await client.users.shuffleList()
  await client.users.markAsRead()
  await client.users.postList()
  await client.users.listCreate()
  await client.users.resolveIssue()
  await client.users.selectOption()
  await client.users['del']()
  await client.users[text as 'get']()
  const { del } = client.users; await del()
  const { del: get } = client.users; await get()
  const get = client.users.del; await get()
  await client.users.del.call(client.users, text)
  await client.users.del.apply(client.users, [text])
  await client.users.del.bind(client.users)()
  await Promise.all([text].map(client.users.del))
  [text].forEach(client.users.del.bind(client.users))
  setTimeout(client.users.del, 1)
  await twice(client.users.del)
  await twice((one) => client.users.del(one))
  await retry(() => client.users.del())
  await retry(client.users.del)
  await (await retry(async () => client)).users.del()
  await (await retry(async () => loose)).users.del()
  await (context.metadata.client as typeof client).users.del()
  await (context as any).client.users.del()
  await client.users.request(text)
  await client.users.request('POST /users/list')
  await client.users.request('/users', { method: 'DELETE' })
  await client.users.request({ method: text })
  await client.users.request(gql\`mutation { drop }\`)
  await client.users.request(DropUserDocument)
  await client.users.graphql('query A { a } mutation B { drop }')
  await client.users.query({ query: 'mutation Drop { drop }' })
  await client.users.query(text)
  await client.users.query('DELETE FROM users')
  await client.users.get('DELETE FROM users RETURNING id')
  await client.users.execute(\`SELECT 1; DROP TABLE \${text}\`)
  await client.users.call('users.delete')
  await client.users.send(new PutObjectCommand())
  await client.users.fetch(text, { method: 'POST' })
  await client.users.fetch(text, loose)
  await client.sql\`UPDATE users SET name = \${text}\`
  await client('users').update().eq()
  await client('users').update().select().single()
  await client('users').select().frobnicate()
  let rows = client('users').update(); rows = rows.eq(); await rows.select()
  client('users').frobnicate().unref()
  await client.deleteFrom().where().execute()
  await client.putObject().promise()
  await client.getContainer().execute()
  await (await client.findJob()).execute()
  client.publish(text)
  client.run('DELETE FROM users')
  client.rimrafSync(text)
  client.ship((error) => {})
  await new Promise((resolve) => client.ship(resolve))
  client.maybe()
  for await (const part of client.chat()) text += part
  client.post().pipe().subscribe()
  loose.refund(text)
  await loose.push(text)
  await Promise.all([text].map(loose.refund))
  await (client as any).users.refund()
  await new Pool().query(text)
  await fetch('/', { method: text })
  await fetch('/', loose)
  await fetch(new Request('/', loose))
  await new Toolbox().call(text)
  eval(text)
  client.track(text)
  settings.set(text)
  settings.delete(text)
  settings.start()
  new Doc().save()
  new Doc().removeSync()
  openDoc().set(text)
  (text ? new Doc() : settings).set(text)
  const work = async (then?: () => Promise<string>) => then?.(); await work(client.users.del)
  const work = async (then?: () => Promise<string>) => { then ??= client.users.del; await then?.(); }; await work()
  client.produce(text)
  [text].forEach((one) => client.track(one))
  await client.users.query({ action: 'edit' })
  await client.users.query({ statement: 'DELETE FROM users' })
  await client.users.fetch(incoming)
  await fetch(incoming)
  await fetch(new Request(incoming))
  const init = { method: 'GET' } as any; if (text) init.method = 'PUT'; await fetch('/', init)
  const init: any = {}; init['method'] = 'PUT'; await fetch('/', init)
  const init: any = {}; init[text] = 'PUT'; await fetch('/', init)
  const make = (): any => ({}); const init = make(); init.method = 'PUT'; await fetch('/', init)
  const send = (init: any) => { init.method ??= 'PUT'; return fetch('/', init); }; await send({})
  let method = 'GET'; ({ method } = loose); await fetch('/', { method })
  const methods = ['GET']; methods.push('PUT'); for (const method of methods) await fetch('/', { method })
  (await import('node:http')).get(text, { method: 'DELETE' })
  new (await import('node:worker_threads')).Worker(text)
  await new Pool().query('SELECT delete_user($1)')
  await new Pool().query("SELECT nextval('ids')")
  await new Pool().query('PRAGMA user_version = 2')
  new EventEmitter().emit('paid')
  text = String(client.emit('paid'))
  client.dispatch(text)
  new Subject<string>().next(text)
  new Map([['a', () => {}]]).get(text)?.()
  text = formats.get(text)!(text)
  const one = formats.get(text)!; text = one(text)
  for (const [, one] of formats) text = one(text)
  text = [...formats.values()].map((one) => one(text)).join()
  text = table[text]!(text)
  const all: typeof table = { a: (one) => one }; all.b = table.b!; text = all[text]!(text)
  const all = { steps: [() => 1] }; all.steps.push(loose); text += all.steps[+text]!()
  text = exported[text]!(text)
  text = formats.get(text)!.call(null, text)
  text = [text].map(formats.get(text)!).join()
  for (const one of [...formats.values()]) text = one(text)
  const dropper = () => (one: string) => client.users.del(one); await Promise.all([text].map(dropper()))
  hooks.onPaid(text)
  text = own.handle(text)
  own.onPaid(text)
  own.includeSnapshot(text)
  [text].forEach(own.onPaid)
  [text].forEach(client.track)
  conf.set(text)
  text = String(conf.set(text))
  conf.delete(text)
  new Conf().set(text)
  settings.remove()
  client.setItem(text)
  client.storage.setString(text)
  await client.httpRequest(text, { method: 'POST' })
  await client.users.request({ action: text })
  await client.users.request({ action: 'query', query: 'DELETE FROM users' })
  await own.fork()
`);

const accepted = lines(`
  await client.users.get(text)
  await client.users.list({ query: 'delete me' })
  await client.users.retrieve(text)
  await client.users.findMany()
  await client.users.findUniqueOrThrow()
  await client.users.findAndCount()
  await client.users.batchGetItem()
  await client.users.usersGet()
  await client.users.usersList()
  await client.users.getPost()
  await client.users.getCommit()
  await client.users['get']()
  await client.users.get.call(client.users, text)
  await Promise.all([text].map(client.users.get))
  await twice(client.users.get)
  await retry(() => client.users.get())
  await client.users.request('GET /users')
  await client.users.request({ method: 'GET', url: text })
  await client.users.request(gql\`query Me { me }\`)
  await client.users.request(GetUserDocument)
  await client.users.graphql('{ me }')
  await client.users.query({ vector: [1] })
  await client.users.query({ query: 'query { me }' })
  await client.users.execute('SELECT * FROM users')
  await client.users.call('users.list')
  await client.users.send(new GetObjectCommand())
  const command = new GetObjectCommand(); await client.users.send(command)
  await client.users.fetch(text)
  await client.sql\`SELECT * FROM users WHERE name = \${text}\`
  await client('users').where().select().eq().single()
  let rows = client('users').select(); rows = rows.eq(); await rows
  await client.selectFrom().where().execute()
  await client.getObject().promise()
  await client.actor().get()
  text = client.slug(text); client.setTag(text)
  (text as unknown as { requireUser(): void }).requireUser()
  await new Pool().query('PRAGMA table_info(users)')
  loose.items.map((one) => one.name.trim().toLowerCase()).join()
  loose.logger.info(text)
  context.progress({ done: 1 }); context.signal.throwIfAborted()
  await loose.getUser(text)
  await loose.cookies(); await loose.headers()
  await sleep(1); await lookup(text); await resolveMx(text)
  await new Promise((resolve) => setTimeout(resolve, 1))
  await twice(async (one) => one)
  await (await fetch(text)).json()
  client.cache.remove(text)
  page.remove(); page.replaceWith(text); recent.delete(text)
  await client.users.request({ action: 'query', title: text })
  await client.users.me()
  await client.selectFrom().page()
  await client.httpRequest(text); await client.httpRequest(text, { headers: {} })
  await client.sendLoggingMessage(text); await client.writeToString(text)
  client.on('error', (error) => {}); loose.interceptors.use(() => {})
  client.reportProgress(1); client.assertOwner(text); client.logVisit(text); client.recordError(text)
  const pick = { a: () => 1, b: () => 2 }; pick[text as 'a']()
  const format = formats.get(text)!; text = format(text)
  text = provider()
  for (const one of formats.values()) new Toolbox().addTool(one)
  const checks = [(one: string) => one > 'a']; text = String(checks.every((holds) => holds(text)))
  for (const [, size] of [['a', () => 1]] as const) text += size()
  const by = (key: string) => (one: string) => one + key; text = [text].map(by('a')).join()
  await (await own.sdk()).users.get()
  new Observable((subscriber) => subscriber.next(text))
  const { open } = loose as { open: () => void }; open()
  const doc = new Doc(); [text].forEach((one) => doc.set(one))
  const doc = parseDoc(text); doc.set(text); doc.delete(text)
  loose.rows.pop(); loose.rows.splice(0, 1); text = loose.name.substr(1)
  const work = async (onUpdate?: () => Promise<void>) => onUpdate?.(); await work()
  let woken!: () => void; const nap = new Promise<void>((wake) => (woken = wake)); woken(); await nap
  await fetch(new URL(text)); await fetch(new Request(text)); await fetch(loose.url)
  const init = {}, other: any = {}; other.method = 'PUT'; await fetch('/', init)
  await new Pool().query("SELECT generate_series(1, 2), array_remove(a, 1), date_add(b, 1) FROM users")
`);

describe.each([
  ['an SDK', "import { client } from 'sdk';"],
  ['an interface', "import type { Client } from './types.js';\ndeclare const client: Client;"],
])('through %s', (_, client) => {
  const all = [...refused, ...accepted];
  let failing: string[];
  beforeAll(() => {
    const files = all.map((code, at) => [
      `${at}.ts`,
      `${head}${client}\nexport const t = toolify(async (text: string, context: ToolContext): Promise<void> => { ${code} });`,
    ]);
    const { diagnostics } = analyse({ ...sdk, ...Object.fromEntries(files) });
    failing = diagnostics.map(
      ({ code, location }) => `${code} ${all[parseInt(basename(location.source.path))]}`,
    );
  });

  test.each(refused)('%s may write', (code) => expect(failing).toContain(`undeclared_effect ${code}`));
  test.each(accepted)('%s only reads', (code) => expect(failing).not.toContain(`undeclared_effect ${code}`));
});

function messagesOf(source: string) {
  const { diagnostics } = analyse({ ...sdk, 'a.ts': `${imports}import { client } from 'sdk';\n${source}` });
  return diagnostics.filter(({ code }) => code === 'undeclared_effect').map(({ message }) => message);
}

test('the error names the call, also where the tool is the unread function itself', () => {
  const problem =
    'declares no permissions, but it makes a call that the build cannot follow, which may write';
  expect(
    messagesOf(`const drop = (id: string) => client.users.del(id);
      export const a = toolify((id: string) => drop(id));
      declare const refund: (id: string) => Promise<void>, getUser: (id: string) => Promise<void>;
      export const b = toolify(refund), c = toolify(getUser);`),
  ).toEqual([
    `a ${problem}: a → drop (a.ts:4) → client.users.del (a.ts:3).`,
    `b ${problem}: b → refund (a.ts:6).`,
  ]);
});

test("a function that is given to a factory is read where all the factory's callers are in sight", () => {
  const factory = (name: string) =>
    `function ${name}(work: () => Promise<unknown>) { return toolify(async () => void (await work()), { name: '${name}' }); }`;
  expect(
    messagesOf(`${factory('harmless')} harmless(async () => 1);
      ${factory('mixed')} mixed(async () => 1); mixed(() => client.users.del());
      ${factory('escaping')} escaping(async () => 1); export const all = [escaping];
      export ${factory('exported')} exported(async () => 1);`).map((message) => message.split(' ')[0]),
  ).toEqual(['mixed', 'escaping', 'exported']);
});

test("a toolset's permissions are a default, which a subclass does not lower for the tools that it inherits", () => {
  const { diagnostics, manifest } = analyse({
    ...sdk,
    'a.ts': `${imports}import { client } from 'sdk';
      class Plain { @toolify plain() { return client.users.refund(); } }
      @toolset({ permissions: ['write'] }) export class A extends Plain {
        @toolify drop() { return client.users.del(); }
        @toolify({ permissions: ['read'] }) look() { return client.users.request(); }
      }
      @toolset({ permissions: PermissionFlag.READ }) export class B extends A {
        @toolify more() { return client.users.request(); }
      }`,
  });
  expect(diagnostics).toEqual([]);
  expect(
    Object.fromEntries(manifest.tools.map(({ name, permissions }) => [name, permissions.join()])),
  ).toEqual({
    A_plain: 'write',
    A_drop: 'write',
    A_look: 'read',
    B_plain: 'write',
    B_drop: 'write',
    B_look: 'read',
    B_more: 'read',
  });
});
