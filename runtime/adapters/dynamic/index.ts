export { type AiToolsOptions, fromAiTools } from './ai-tools.js';
export { dynamicTool, type DynamicToolOptions } from './dynamic-tool.js';
export type { McpClient } from './mcp-client.js';
export { callMcpTool, type ImportOptions, importTools } from './mcp-tools.js';
export type { DynamicTool } from '../../tool/registered-tool.js';
