import { contract } from './contract.js';
import { aiDrivers } from './drivers/ai.js';
import { langChainDrivers } from './drivers/langchain.js';
import { mcpDrivers } from './drivers/mcp.js';
import { openAiAgentsDrivers } from './drivers/openai-agents.js';

contract({
  ...aiDrivers,
  ...openAiAgentsDrivers,
  ...langChainDrivers,
  ...mcpDrivers,
});
