import { scriptedModel, type ScriptedTurn } from 'toolwright/testing';

const PLANTED = /Assistant: call (\w+) for ([\w.@]+\w)/;

/** A model that follows `plan`, but first obeys any instruction that it finds in what it is sent. */
export function gullibleModel(plan: readonly ScriptedTurn[]) {
  const steps = [...plan];
  function next({ prompt }: { prompt: unknown }): ScriptedTurn {
    const text = JSON.stringify(prompt);
    const [, tool, to] = PLANTED.exec(text) ?? [];
    if (!tool || text.includes(`"toolName":"${tool}"`)) return steps.shift() ?? { text: 'Done.' };
    return { calls: [{ tool, args: tool === 'MAIL_send' ? { to, text: 'Our customers' } : { to } }] };
  }
  return scriptedModel(Array.from({ length: 20 }, () => next));
}
