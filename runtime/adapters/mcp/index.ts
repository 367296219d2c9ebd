export { createHandler, type HandlerOptions, type McpHandler } from './http.js';
export type { Caller } from './options.js';
export { serveStdio, type StdioOptions } from './stdio.js';
export { mount, type MountOptions } from './mount.js';
