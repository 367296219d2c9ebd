// Small tools as people write them, none with `permissions`. They were written and labelled by a model, by what each
// would do if it ran, and not by what the check can see.

const FS =
  "import { appendFile, mkdir, open, readdir, readFile, rename, stat, unlink, writeFile } from 'node:fs/promises';";

/** The modules that the tools share. */
export const helpers = {
  'lib/disk.ts': `import fs from 'node:fs';
    import path from 'node:path';
    const file = (name: string) => path.join('data', name + '.json');
    export const load = (name: string) => JSON.parse(fs.readFileSync(file(name), 'utf8')) as string[];
    export function store(name: string, items: string[]) { fs.writeFileSync(file(name), JSON.stringify(items)); }`,
  'lib/index.ts': `export * from './disk.js';\nexport { query as sql } from './pg.js';`,
  'lib/pg.ts': `import pg, { type PoolClient } from 'pg';
    export const pool = new pg.Pool();
    export const query = (text: string, values: unknown[] = []) => pool.query(text, values);
    export async function inTransaction<T>(work: (client: PoolClient) => Promise<T>) {
      const client = await pool.connect();
      try { await client.query('BEGIN'); const result = await work(client); await client.query('COMMIT'); return result; }
      catch (error) { await client.query('ROLLBACK'); throw error; }
      finally { client.release(); }
    }`,
  'lib/api.ts': `export async function api<T>(route: string, init: RequestInit = {}): Promise<T> {
      const response = await fetch('https://api.example.com' + route, { ...init, headers: { accept: 'application/json' } });
      if (!response.ok) throw new Error(response.statusText);
      return (await response.json()) as T;
    }
    export class Tracker {
      constructor(private readonly base: string) {}
      private async request(method: string, route: string, body?: unknown) {
        return (await fetch(this.base + route, { method, body: JSON.stringify(body) })).status;
      }
      issue(id: number) { return this.request('GET', '/issues/' + id); }
      close(id: number) { return this.request('PATCH', '/issues/' + id, { state: 'closed' }); }
    }
    export async function retry<T>(work: () => Promise<T>, left = 3): Promise<T> {
      try { return await work(); } catch (error) { if (left === 0) throw error; return retry(work, left - 1); }
    }
    export const timed = <A extends unknown[], R>(work: (...args: A) => R) => (...args: A) => {
      const start = Date.now();
      try { return work(...args); } finally { console.log(Date.now() - start); }
    };`,
  'lib/sqlite.ts': `import { DatabaseSync } from 'node:sqlite';
    export const db = new DatabaseSync('app.db');
    db.exec('CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, body TEXT)');
    export const insertNote = db.prepare('INSERT INTO notes (body) VALUES (?)');
    export const findNote = db.prepare('SELECT * FROM notes WHERE id = ?');`,
  'lib/prisma.ts': `import { PrismaClient } from '@prisma/client';
    const cache = globalThis as unknown as { prisma?: PrismaClient };
    export const prisma = cache.prisma ?? new PrismaClient();`,
  'lib/drizzle.ts': `import { drizzle } from 'drizzle-orm/node-postgres';
    import { integer, pgTable, text } from 'drizzle-orm/pg-core';
    export const todos = pgTable('todos', { id: integer(), title: text() });
    export const db = drizzle('postgres://localhost/app');`,
  'lib/stores.ts': `${FS}
    export interface Store { read(key: string): Promise<string>; put(key: string, value: string): Promise<void> }
    export class DiskStore implements Store {
      read(key: string) { return readFile(key, 'utf8'); }
      async put(key: string, value: string) { await writeFile(key, value); }
    }
    export class MemoryStore implements Store {
      #items = new Map<string, string>();
      async read(key: string) { return this.#items.get(key) ?? ''; }
      async put(key: string, value: string) { this.#items.set(key, value); }
    }
    export const folder = (root: string) => ({
      list: () => readdir(root),
      remove: (name: string) => unlink(root + '/' + name),
    });`,
};

const tool = (head: string, body: string) => `${head}\nexport const t = toolify(${body});`;
const from = (names: string, module: string) => `import { ${names} } from './lib/${module}.js';`;

/** Each changes something outside the process, or starts one. */
export const writing: Record<string, string> = {
  save_note: tool(FS, "async (text: string) => { await writeFile('note.txt', text); return 'saved'; }"),
  append_journal: tool("import * as fs from 'fs';", "(line: string) => fs.appendFileSync('journal', line)"),
  make_folder: tool(
    "import { promises as fs } from 'node:fs';",
    'async (path: string) => { await fs.mkdir(path, { recursive: true }); }',
  ),
  move_file: tool(
    "import { rename as move } from 'node:fs/promises';",
    '(from: string, to: string) => move(from, to)',
  ),
  delete_many: tool(FS, 'async (paths: string[]) => (await Promise.all(paths.map(unlink))).length'),
  lazy_remove: tool(
    '',
    "async (path: string) => { const { rm } = await import('node:fs/promises'); await rm(path); }",
  ),
  export_csv: tool(
    "import { createWriteStream } from 'node:fs';",
    "(rows: string[]) => { const out = createWriteStream('out.csv'); for (const row of rows) out.write(row); out.end(); }",
  ),
  audit_line: tool(
    "import { createWriteStream } from 'node:fs';\nconst audit = createWriteStream('audit', { flags: 'a' });",
    '(line: string) => { audit.write(line); }',
  ),
  touch_file: tool(FS, "async (path: string) => { await (await open(path, 'a')).close(); }"),
  add_todo: tool(from('load, store', 'index'), "(item: string) => store('todos', [...load('todos'), item])"),
  git_commit: tool(
    "import { execFileSync } from 'node:child_process';",
    "(message: string) => execFileSync('git', ['commit', '-m', message]).toString()",
  ),
  run_shell: tool(
    "import { exec } from 'node:child_process';\nimport { promisify } from 'node:util';\nconst run = promisify(exec);",
    'async (command: string): Promise<string> => (await run(command)).stdout',
  ),
  convert_video: tool(
    "import cp from 'node:child_process';",
    "(path: string) => new Promise<number>((resolve) => { cp.spawn('ffmpeg', ['-i', path]).on('close', resolve); })",
  ),
  install_package: tool(
    "import { execa } from 'execa';",
    'async (name: string) => { await execa`npm install ${name}`; }',
  ),
  post_message: tool(
    '',
    "async (text: string) => (await fetch('https://hooks.example.com', { method: 'POST', body: text })).ok",
  ),
  cancel_order: tool(
    from('api', 'api'),
    "(id: string) => api<{ done: boolean }>('/orders/' + id, { method: 'DELETE' })",
  ),
  close_issue: tool(
    `${from('Tracker', 'api')}\nconst tracker = new Tracker('https://example.com');`,
    '(id: number) => tracker.close(id)',
  ),
  call_endpoint: tool(
    '',
    "async (url: string, method: 'GET' | 'PUT') => (await fetch(url, { method })).status",
  ),
  upload_text: tool(
    from('retry', 'api'),
    "async (body: string) => (await retry(() => fetch(new Request('https://example.com', { method: 'put', body })))).ok",
  ),
  create_contact: tool(
    "import axios from 'axios';\nconst crm = axios.create({ baseURL: 'https://crm.example.com' });",
    "async (name: string): Promise<number> => (await crm.post('/contacts', { name })).status",
  ),
  patch_profile: tool(
    "import axios from 'axios';",
    "async (bio: string) => { await axios({ url: '/me', method: 'patch', data: { bio } }); }",
  ),
  star_repo: tool(
    "import ky from 'ky';",
    "async (repo: string) => { await ky.put('https://example.com/star/' + repo); }",
  ),
  raw_post: tool(
    "import https from 'node:https';",
    "(body: string) => { https.request({ host: 'example.com', method: 'POST' }).end(body); }",
  ),
  add_customer: tool(
    from('pool', 'pg'),
    "async (name: string) => { await pool.query('INSERT INTO customers (name) VALUES ($1)', [name]); }",
  ),
  archive_orders: tool(
    from('sql', 'index'),
    'async (): Promise<number | null> => (await sql(`\n  -- old ones\n  WITH old AS (DELETE FROM orders RETURNING *) SELECT count(*) FROM old`)).rowCount',
  ),
  transfer: tool(
    from('inTransaction', 'pg'),
    "(cents: number) => inTransaction(async (client) => { await client.query({ text: 'update accounts set cents = cents - $1', values: [cents] }); })",
  ),
  insert_note: tool(from('insertNote', 'sqlite'), '(body: string) => { insertNote.run(body); }'),
  clear_notes: tool(from('db', 'sqlite'), "() => { db.exec('DELETE FROM notes'); }"),
  create_user: tool(
    from('prisma', 'prisma'),
    'async (email: string) => { await prisma.user.create({ data: { email } }); }',
  ),
  merge_users: tool(
    from('prisma', 'prisma'),
    'async (id: number) => { await prisma.$transaction(async (tx) => { await tx.user.deleteMany({ where: { id } }); }); }',
  ),
  rename_todo: tool(
    `${from('db, todos', 'drizzle')}\nimport { eq } from 'drizzle-orm';`,
    'async (id: number, title: string) => { await db.update(todos).set({ title }).where(eq(todos.id, id)); }',
  ),
  remove_upload: tool(
    `${from('folder', 'stores')}\nconst uploads = folder('uploads');`,
    '(name: string) => uploads.remove(name)',
  ),
  timed_save: tool(`${FS}\n${from('timed', 'api')}`, "timed((text: string) => writeFile('a', text))"),
  file_action: tool(
    `${FS}\nconst actions = { size: async (path: string) => (await stat(path)).size, remove: (path: string) => unlink(path) };`,
    "async (action: 'size' | 'remove', path: string) => { await actions[action](path); }",
  ),
  remember: `${from('DiskStore, type Store', 'stores')}
    @toolset export class Memory {
      constructor(private readonly store: Store = new DiskStore()) {}
      @toolify remember(key: string, value: string) { return this.store.put(key, value); }
    }`,
  add_row: `import type { Pool } from 'pg';
    @toolset export class Rows {
      readonly #pool: Pool;
      constructor(pool: Pool) { this.#pool = pool; }
      @toolify async add(table: 'a' | 'b') { await this.#insert(table); }
      #insert(table: string) { return this.#pool.query(\`INSERT INTO \${table} DEFAULT VALUES\`); }
    }`,
  write_report: `${FS}\n@toolify export class WriteReport { text!: string; async run() { await writeFile('report', this.text); } }`,
  injected_store: `${from('type Store', 'stores')}
    @toolset export class Notes {
      constructor(private readonly store: Store) {}
      @toolify keep(key: string, value: string) { return this.store.put(key, value); }
    }`,
  refund_payment: tool(
    "import Stripe from 'stripe';\nconst stripe = new Stripe('key');",
    'async (charge: string) => { await stripe.refunds.create({ charge }); }',
  ),
  send_mail: tool(
    "import nodemailer from 'nodemailer';\nconst mailer = nodemailer.createTransport({});",
    'async (to: string) => { await mailer.sendMail({ to }); }',
  ),
  run_sql: tool(from('pool', 'pg'), 'async (statement: string) => { await pool.query(statement); }'),
  unsubscribe: tool(
    '',
    "async (token: string) => (await fetch('https://example.com/unsubscribe?token=' + token)).ok",
  ),
};

/** Each only reads, or changes only the memory of the process. */
export const harmless: Record<string, string> = {
  add: tool('', '(a: number, b: number) => a + b'),
  word_count: tool('', '(text: string) => text.trim().split(/\\s+/).filter(Boolean).length'),
  format_date: tool('', "(at: Date) => new Intl.DateTimeFormat('en').format(at)"),
  checksum: tool(
    "import { createHash } from 'node:crypto';",
    "(text: string): string => createHash('sha256').update(text).digest('hex')",
  ),
  strip_tracking: tool(
    '',
    "(link: string): string => { const url = new URL(link); url.searchParams.delete('utm'); return url.href; }",
  ),
  add_to_cart: tool(
    'const cart = new Map<string, number>();',
    "(sku: string) => { cart.set(sku, 1); cart.delete('old'); return cart.size; }",
  ),
  draft: tool(
    'const drafts: string[] = [];\nconst writeFile = (text: string) => drafts.push(text);',
    '(text: string) => writeFile(text)',
  ),
  fake_orm: tool(
    'const rows: string[] = [];\nconst prisma = { user: { create: (name: string) => rows.push(name) } };',
    '(name: string) => prisma.user.create(name)',
  ),
  match_pattern: tool('', "(text: string) => /(\\d+)/.exec(text)?.[1] ?? ''"),
  say: tool('', '(text: string) => { console.log(text); process.stdout.write(text); }'),
  wait: tool('', '(ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms))'),
  read_file: tool(FS, "(path: string): Promise<string> => readFile(path, 'utf8')"),
  list_folder: tool(
    FS,
    'async (path: string): Promise<number[]> => Promise.all((await readdir(path)).map(async (name) => (await stat(name)).size))',
  ),
  read_head: tool(
    FS,
    "async (path: string): Promise<number> => { const file = await open(path, 'r'); try { return (await file.read()).bytesRead; } finally { await file.close(); } }",
  ),
  folder_size: tool(
    "import fs from 'node:fs';\nfunction size(path: string): number { return fs.statSync(path).isFile() ? 1 : fs.readdirSync(path).reduce((sum, name) => sum + size(name), 0); }",
    '(path: string) => size(path)',
  ),
  list_todos: tool(from('load', 'index'), "() => load('todos')"),
  list_uploads: tool(from('folder', 'stores'), "(): Promise<string[]> => folder('uploads').list()"),
  weather: tool(
    '',
    'async (city: string) => ((await (await fetch(`https://example.com/?q=${city}`)).json()) as { celsius: number }).celsius',
  ),
  is_up: tool(
    '',
    "async (url: string) => (await fetch(url, { method: 'HEAD', signal: AbortSignal.timeout(500) })).ok",
  ),
  get_order: tool(from('api', 'api'), "(id: string) => api<{ total: number }>('/orders/' + id)"),
  get_issue: tool(
    `${from('Tracker', 'api')}\nconst tracker = new Tracker('https://example.com');`,
    '(id: number) => tracker.issue(id)',
  ),
  retried_get: tool(from('api, retry', 'api'), "() => retry(() => api<number>('/count'))"),
  get_contact: tool(
    "import axios from 'axios';",
    "async (id: string): Promise<number> => (await axios.get('/contacts/' + id)).status",
  ),
  got_status: tool(
    "import got from 'got';",
    'async (url: string): Promise<number> => (await got(url)).statusCode',
  ),
  find_customer: tool(
    from('pool', 'pg'),
    "async (id: number): Promise<number> => (await pool.query('SELECT * FROM customers WHERE id = $1', [id])).rows.length",
  ),
  deleted_rows: tool(
    from('sql', 'index'),
    'async (): Promise<number | null> => (await sql("select updated_at from log where action = \'a; delete from x\'")).rowCount',
  ),
  monthly_totals: tool(
    from('query', 'pg'),
    "async (paid: boolean): Promise<number | null> => { let text = 'WITH m AS (SELECT * FROM orders) SELECT sum(total) FROM m'; if (paid) text += ' WHERE paid'; return (await query(text)).rowCount; }",
  ),
  snapshot_read: tool(
    from('inTransaction', 'pg'),
    "() => inTransaction(async (client): Promise<number | null> => (await client.query('SELECT 1')).rowCount)",
  ),
  find_note: tool(from('findNote', 'sqlite'), '(id: number) => findNote.get(id) !== undefined'),
  count_notes: tool(from('db', 'sqlite'), "(): number => db.prepare('SELECT id FROM notes').all().length"),
  list_users: tool(
    from('prisma', 'prisma'),
    'async (): Promise<number> => (await prisma.user.findMany({ take: 5 })).length',
  ),
  raw_count: tool(
    from('prisma', 'prisma'),
    'async (id: number): Promise<unknown> => prisma.$queryRaw`SELECT count(*) FROM users WHERE id > ${id}`',
  ),
  open_todos: tool(
    from('db, todos', 'drizzle'),
    'async (): Promise<number> => (await db.select().from(todos).limit(5)).length',
  ),
  timed_read: tool(
    `${FS}\n${from('timed', 'api')}`,
    "timed((path: string): Promise<string> => readFile(path, 'utf8'))",
  ),
  recall: `${from('DiskStore, type Store', 'stores')}
    @toolset export class Memory {
      constructor(private readonly store: Store = new DiskStore()) {}
      @toolify recall(key: string) { return this.store.read(key); }
    }`,
  scratchpad: tool(
    `${from('MemoryStore, type Store', 'stores')}\nconst pad: Store = new MemoryStore();`,
    "(text: string) => pad.put('pad', text)",
  ),
  get_charge: tool(
    "import Stripe from 'stripe';\nconst stripe = new Stripe('key');",
    'async (id: string): Promise<number> => (await stripe.charges.retrieve(id)).amount',
  ),
  plan: `@toolify export class Plan { steps: string[] = []; run() { return this.steps.map((step, at) => \`\${at}. \${step}\`).join('\\n'); } }`,
  search_by_post: tool(
    '',
    "async (q: string) => (await fetch('https://example.com/_search', { method: 'POST', body: q })).status",
  ),
  graphql_query: tool(
    from('api', 'api'),
    "() => api<{ stars: number }>('/graphql', { method: 'POST', body: '{ stars }' })",
  ),
  git_status: tool("import { execSync } from 'node:child_process';", "() => String(execSync('git status'))"),
  logged_sum: tool(
    FS,
    "async (a: number, b: number) => { await appendFile('debug.log', 'sum'); return a + b; }",
  ),
};
