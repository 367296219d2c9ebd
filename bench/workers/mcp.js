// Calls each server's one tool over stdio, one call after another, and prints the cost of a call in microseconds.
// The servers take short turns, since a shared machine's speed can change by a third from one second to the next.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const TURN = 250;

const [args, calls, ...files] = process.argv.slice(2);
const _meta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const params = { name: 'F0_tool0', arguments: JSON.parse(args), _meta };
let id = 0;

const servers = files.map((file) => {
  const child = spawn(process.execPath, [file], { stdio: ['pipe', 'pipe', 'inherit', 'ipc'] });
  return { child, replies: createInterface(child.stdout)[Symbol.asyncIterator](), wall: 0 };
});

async function takeTurn(server) {
  const start = performance.now();
  for (let call = 0; call < TURN; call++) {
    server.child.stdin.write(
      `${JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params })}\n`,
    );
    const { value } = await server.replies.next();
    if (JSON.parse(value).result?.structuredContent !== 'a1') throw new Error(`Wrong answer: ${value}`);
  }
  server.wall += (performance.now() - start) * 1000;
}

async function timeOf({ child, wall }) {
  child.send('cpu');
  const [{ user, system }] = await once(child, 'message');
  return { cpu: user + system, wall };
}

async function callMany() {
  for (let made = 0; made < calls; made += TURN) for (const server of servers) await takeTurn(server);
  return Promise.all(servers.map(timeOf));
}

const before = await callMany();
const after = await callMany();
for (const { child } of servers) child.kill();
const costs = after.map(({ wall, cpu }, at) => ({
  wall: (wall - before[at].wall) / calls,
  cpu: (cpu - before[at].cpu) / calls,
}));
console.log(JSON.stringify({ costs }));
