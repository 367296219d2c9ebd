// Runs Node with the given arguments: a `program` until it ends, or an MCP `server` until it has answered one call.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { valid } from '../lib/generate.js';
import { endedChildrenCpu } from '../lib/usage.js';

const [cwd, kind, ...args] = process.argv.slice(2);
const start = performance.now();
const child = spawn(process.execPath, args, { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
const ended = once(child, 'exit');

async function callOnce() {
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: 'bench', version: '1' };
  send({
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
  });
  await lines.next();
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/call', params: { name: 'F0_tool0', arguments: valid(0) } });
  assert.deepEqual(JSON.parse((await lines.next()).value).result.structuredContent, { result: 'a1' });
}

if (kind === 'server') await callOnce();
else assert.deepEqual(await ended, [0, null]);
const wall = performance.now() - start;
child.kill('SIGKILL');
await ended;
console.log(JSON.stringify({ wall, cpu: endedChildrenCpu() }));
