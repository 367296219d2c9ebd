import type { LanguageModel } from 'toolwright';

/** The model that MODEL names, as in `openai:gpt-5`. Its SDK reads the API key from the environment. */
export async function modelFromEnvironment(): Promise<LanguageModel | undefined> {
  const name = process.env.MODEL;
  if (!name) {
    console.log('Running on a scripted model. For a real one, set MODEL, as in MODEL=openai:gpt-5.');
    return undefined;
  }
  console.log(`Running on ${name}.`);
  const [, provider, id] = /^(\w+):(.+)$/.exec(name) ?? [];
  if (provider === 'openai') return (await import('@ai-sdk/openai')).openai(id);
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).anthropic(id);
  if (provider === 'google') return (await import('@ai-sdk/google')).google(id);
  throw new Error('MODEL must be openai:ID, anthropic:ID or google:ID.');
}
