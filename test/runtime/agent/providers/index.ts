import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import * as anthropic4 from 'ai-sdk-anthropic-v4';
import * as google4 from 'ai-sdk-google-v4';
import * as openai4 from 'ai-sdk-openai-v4';
import { anthropicMessages } from './anthropic.js';
import { geminiContent } from './gemini.js';
import { openaiChat, openaiResponses } from './openai.js';
import { type Body, startProvider, type Turn, type Wire } from './server.js';

function provider(name: string, wire: Wire, create: (settings: { baseURL: string; apiKey: string }) => Body) {
  async function start(turns: Turn[], window?: number) {
    const server = await startProvider(wire, turns, window);
    return { ...server, model: create({ baseURL: server.baseURL, apiKey: 'test-key' }) };
  }
  return { name, start };
}

/** The real SDK packages, in both protocol versions, each against its own wire format. */
export const providers = [
  provider('openai v3', openaiResponses, (to) => createOpenAI(to)('gpt-5')),
  provider('openai v4', openaiResponses, (to) => openai4.createOpenAI(to)('gpt-5')),
  provider('openai chat v3', openaiChat, (to) => createOpenAI(to).chat('gpt-4.1')),
  provider('openai chat v4', openaiChat, (to) => openai4.createOpenAI(to).chat('gpt-4.1')),
  provider('anthropic v3', anthropicMessages, (to) => createAnthropic(to)('claude-sonnet-4-5')),
  provider('anthropic v4', anthropicMessages, (to) => anthropic4.createAnthropic(to)('claude-sonnet-4-5')),
  provider('google v3', geminiContent, (to) => createGoogleGenerativeAI(to)('gemini-3-pro-preview')),
  provider('google v4', geminiContent, (to) => google4.createGoogleGenerativeAI(to)('gemini-3-pro-preview')),
];
