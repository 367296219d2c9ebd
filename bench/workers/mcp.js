// Calls a server's one tool over stdio, one call after another, and prints the cost of a call in microseconds.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const [file, args, calls] = process.argv.slice(2);
const server = spawn(process.execPath, [file], { stdio: ['pipe', 'pipe', 'inherit', 'ipc'] });
const replies = createInterface(server.stdout)[Symbol.asyncIterator]();
const _meta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const params = { name: 'F0_tool0', arguments: JSON.parse(args), _meta };
let id = 0;

async function callMany() {
  for (let call = 0; call < calls; call++) {
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params })}\n`);
    const { value } = await replies.next();
    if (JSON.parse(value).result?.structuredContent !== 'a1') throw new Error(`Wrong answer: ${value}`);
  }
  server.send('cpu');
  const [{ user, system }] = await once(server, 'message');
  return { cpu: user + system, wall: performance.now() * 1000 };
}

const before = await callMany();
const after = await callMany();
server.kill();
console.log(
  JSON.stringify({ wall: (after.wall - before.wall) / calls, cpu: (after.cpu - before.cpu) / calls }),
);
