export { type AiToolsOptions, fromAiTools } from './ai-tools.js';
export { dynamicTool, type DynamicToolOptions } from './dynamic-tool.js';
export { callMcpTool, type ImportOptions, importTools, type McpClient } from './mcp-tools.js';
export type { DynamicTool } from '../../tool/dynamic.js';
