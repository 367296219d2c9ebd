// What a model is sent, which is what users pay for. Each provider has its own tokenizer and its own format for a
// request, so the tokens are those of OpenAI's `o200k_base` for the request as JSON.

import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** Adds up the prompts and tools of a scripted model's requests. */
export function sent(requests) {
  const total = { steps: requests.length, tokens: 0, bytes: 0 };
  for (const { prompt, tools } of requests) {
    const text = JSON.stringify({ prompt, tools });
    total.tokens += countTokens(text);
    total.bytes += Buffer.byteLength(text);
  }
  return total;
}
