// A project of the shape of a large MCP server: 52 tools, one to a file, that call deep into an API client whose
// answers zod parses. It has about 42,000 lines, and a circle of imports that leads from every tool to every other.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { configure, scratch, write } from './generate.js';

export const TOOLS = 52;
const RESOURCES = 104;
const FIELDS = 40;
const SECTIONS = 10;

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');

/** Every fourth tool writes. */
export const writes = (tool) => tool % 4 === 0;

const FIELD_TYPES = [
  'z.string()',
  'z.number().nullable()',
  'z.array(z.string()).optional()',
  "z.enum(['open', 'muted', 'resolved'])",
  'z.union([z.string(), z.number()]).nullish()',
  'z.object({ id: z.string(), name: z.string().optional() }).optional()',
];

const schema = (n) => `export const Resource${n}Schema = z.object({
  id: z.string(),
  title: z.string(),
  tags: z.array(z.object({ key: z.string(), value: z.string().nullable() })),
${lines(FIELDS, (field) => `  field${field}: ${FIELD_TYPES[(n + field) % FIELD_TYPES.length]},`)}
});
export type Resource${n} = z.infer<typeof Resource${n}Schema>;
`;

const methods = (n) => `  async getResource${n}(organization: string, id: string, options?: RequestOptions) {
    const path = \`/organizations/\${encodeURIComponent(organization)}/resources${n}/\${id}/\`;
    return schemas.Resource${n}Schema.parse(await this.requestJSON(path, undefined, options));
  }

  async listResource${n}(organization: string, filter: Filter, options?: RequestOptions) {
    const query = new URLSearchParams();
    if (filter.query) query.set('query', filter.query);
    query.set('per_page', String(filter.limit ?? 25));
    const path = \`/organizations/\${encodeURIComponent(organization)}/resources${n}/?\${query.toString()}\`;
    return schemas.Resource${n}Schema.array().parse(await this.requestJSON(path, undefined, options));
  }

  async updateResource${n}(organization: string, id: string, title: string, options?: RequestOptions) {
    const path = \`/organizations/\${encodeURIComponent(organization)}/resources${n}/\${id}/\`;
    const body = await this.requestJSON(path, { method: 'PUT', body: JSON.stringify({ title }) }, options);
    return schemas.Resource${n}Schema.parse(body);
  }
`;

const CLIENT = `import { logError, logWarn } from '../logging.js';
import * as schemas from './schemas.js';

type RequestOptions = { host?: string };
type Filter = { query?: string; limit?: number };

export class ApiClient {
  constructor(private readonly host: string, private readonly token: string) {}

  private async request(path: string, init: RequestInit = {}, { host }: RequestOptions = {}) {
    const url = \`https://\${host ?? this.host}/api/0\${path}\`;
    const response = await fetch(url, { ...init, headers: { Authorization: \`Bearer \${this.token}\` } });
    if (response.ok) return response;
    const text = await response.text();
    if (response.status < 500) logWarn(text, { url });
    else logError(new Error(text), { url });
    throw new Error(\`The request failed with status \${response.status}.\`);
  }

  private async requestJSON(path: string, init?: RequestInit, options?: RequestOptions): Promise<unknown> {
    const response = await this.request(path, init, options);
    if (!response.headers.get('content-type')?.includes('json')) logWarn('The answer is not JSON.', { path });
    return response.json();
  }

${lines(RESOURCES, methods)}}`;

const LOGGING = `function messageOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return value instanceof Error ? value.message : JSON.stringify(value).slice(0, 1000);
}

function log(level: 'warn' | 'error', value: unknown, extra: Record<string, unknown>): void {
  const message = messageOf(value);
  if (level === 'warn') console.warn(message, extra);
  else console.error(message, extra);
}

export const logWarn = (value: unknown, extra = {}) => log('warn', value, extra);
export const logError = (value: unknown, extra = {}) => log('error', value, extra);`;

const CONTEXT = `import { ApiClient } from './api/client.js';

export const REGIONS = ['us', 'de'];

export function clientFor(region: string | undefined): ApiClient {
  if (region && !REGIONS.includes(region)) throw new Error(\`There is no region \${region}.\`);
  return new ApiClient(\`\${region ?? 'us'}.example.invalid\`, process.env.TOKEN ?? '');
}

export async function countTools(): Promise<number> {
  return (await import('./index.js')).default.length;
}`;

const section = (n, part) => `function section${part}(resource: Resource${n}, depth: number): string[] {
  const output = [\`\${'#'.repeat(depth)} Part ${part} of \${resource.title}\`];
  const value = resource.field${part};
  if (value === undefined || value === null) {
    return output;
  }
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const widths: Record<string, number> = {};
  let total = 0;
  for (const { key, value: tag } of resource.tags) {
    if (tag === null || key === 'part${part}') {
      continue;
    }
    const width = key.length + tag.length;
    widths[key] = (widths[key] ?? 0) + width;
    total += width;
  }
  if (total > ${100 + part}) {
    output.push(\`Its tags take \${total} characters.\`);
  } else if (total === 0) {
    return [...output, 'It has no tags.'];
  }
  const summary = {
    heading: \`Resource ${n}, part ${part}\`,
    isLong: text.length > 200,
    share: total === 0 ? 0 : (widths.level ?? 0) / total,
  };
  const body = summary.isLong ? text.slice(0, 200) : text;
  return [...output, summary.heading, body${part + 1 < SECTIONS ? `, ...section${part + 1}(resource, depth + 1)` : ''}];
}
`;

const formatter = (n) => `import type { Resource${n} } from '../api/schemas.js';

${lines(SECTIONS, (part) => section(n, part))}
export function formatResource${n}(resource: Resource${n}): string {
  return section0(resource, 1).join('\\n');
}`;

const tool = (n) => `import { toolify } from 'toolwright';
import { clientFor } from '../context.js';
import { formatResource${2 * n} } from '../format/resource${2 * n}.js';
import { formatResource${2 * n + 1} } from '../format/resource${2 * n + 1}.js';
import { logWarn } from '../logging.js';

export interface Input {
  /** The organization's slug. */
  organization: string;
  /** The id of the resource. */
  id: string;
  /** Where the organization's data is kept. */
  region?: 'us' | 'de';
  /** What to search the related resources for. */
  query?: string;
  /** How much to show. */
  detail: 'mode${n}' | 'full';
}

/** Works on resource ${n} and those related to it. */
export const tool${n} = toolify(
  async ({ organization, id, region, query, detail }: Input) => {
    const client = clientFor(region);
    const resource = await client.getResource${2 * n}(organization, id);
    const related = await client.listResource${2 * n + 1}(organization, { query, limit: 26 });
    if (related.length === 0) logWarn('Nothing is related.', { id });
    ${writes(n) ? `await client.updateResource${2 * n}(organization, id, resource.title.trim());` : ''}
    return {
      text: formatResource${2 * n}(resource),
      related: related.slice(0, 25).map((one) => ({
        id: one.id,
        tags: one.tags,
        text: detail === 'full' ? formatResource${2 * n + 1}(one) : one.title,
      })),
      hasMore: related.length > 25,
    };
  },
  { permissions: ['${writes(n) ? 'write' : 'read'}'], untrusted: true },
);`;

/** Writes the project and gives its folder. */
export function generateApiServer() {
  const root = join(scratch, 'api-server');
  rmSync(root, { recursive: true, force: true });
  const put = (name, text) => write(join(root, `src/${name}.ts`), text);
  put('api/schemas', `import { z } from 'zod';\n\n${lines(RESOURCES, schema)}`);
  put('api/client', CLIENT);
  put('logging', LOGGING);
  put('context', CONTEXT);
  for (let n = 0; n < RESOURCES; n += 1) put(`format/resource${n}`, formatter(n));
  for (let n = 0; n < TOOLS; n += 1) put(`tools/tool${n}`, tool(n));
  const imports = lines(TOOLS, (n) => `import { tool${n} } from './tools/tool${n}.js';`);
  put('index', `${imports}\nexport default [\n${lines(TOOLS, (n) => `  tool${n},`)}\n] as unknown[];`);
  configure(root, { types: ['node'] });
  return root;
}
