import {
  argumentText,
  halves,
  objectsIn,
  refuseIf,
  refuseKeywords,
  schemasIn,
  type Turn,
  type Wire,
} from './server.js';

function checkFunction({ name, strict, parameters }) {
  refuseIf(!/^[\w-]{1,64}$/.test(name), `invalid function name ${name}`);
  refuseIf(parameters.type !== 'object' || parameters.anyOf, `${name}: the root must be an object`);
  for (const { pattern = '' } of schemasIn(parameters))
    refuseIf(/\(\?<?[=!]|\\[pP]\{/.test(pattern), `${name}: the pattern ${pattern} is not supported`);
  // Left unset, the Responses API makes a tool strict by itself.
  if (strict === false) return;
  for (const values of schemasIn(parameters).map((node) => node.enum ?? [])) {
    refuseIf(/["\n]/.test(values.join('')), `${name}: that character is not allowed in string literals`);
    refuseIf(values.length > 250 && values.join('').length > 15_000, `${name}: the enum is too long`);
  }
  refuseKeywords(parameters, 'oneOf allOf not if prefixItems uniqueItems patternProperties propertyNames');
  for (const node of schemasIn(parameters).filter(({ type }) => type === 'object')) {
    refuseIf(node.additionalProperties !== false, `${name}: additionalProperties must be false`);
    for (const key of Object.keys(node.properties ?? {}))
      refuseIf(!node.required?.includes(key), `${name}: '${key}' must be required`);
  }
}

function checkMedia(messages) {
  for (const { type, image_url, file_data } of objectsIn(messages)) {
    refuseIf(type === 'input_audio', 'this model takes no sound');
    refuseIf(
      image_url && !/^(https?:|data:image\/(png|jpeg|gif|webp);)/.test(image_url.url ?? image_url),
      'not a picture',
    );
    refuseIf(file_data && !file_data.startsWith('data:application/pdf;'), 'not a document');
  }
}

const error = (status: number, message: string) => ({
  error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: null },
});

function itemsOf({ text, calls = [] }: Turn, step: number) {
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    { type: 'reasoning', id: `rs_${step}`, encrypted_content: `sealed-${step}`, summary: [] },
    ...(text ? [{ type: 'message', role: 'assistant', id: `msg_${step}`, content }] : []),
    ...calls.map(({ tool, args }, index) => ({
      type: 'function_call',
      id: `fc_${step}_${index}`,
      call_id: `call_${step}_${index}`,
      name: tool,
      arguments: argumentText(args),
      status: 'completed',
    })),
  ];
}

const responseOf = (turn: Turn, step: number) => ({
  id: `resp_${step}`,
  created_at: 1,
  model: 'gpt-5',
  output: itemsOf(turn, step),
  incomplete_details: turn.truncated ? { reason: 'max_output_tokens' } : null,
  usage: { input_tokens: 10, output_tokens: 5 },
});

/** The Responses API, with a reasoning model. */
export const openaiResponses: Wire = {
  error,
  answer: responseOf,
  check({ tools = [], input }) {
    tools.forEach(checkFunction);
    checkMedia(input);
    for (const { type, id, encrypted_content } of input)
      refuseIf(
        type === 'item_reference' || (type === 'reasoning' && !encrypted_content),
        `Item with id '${id}' not found`,
      );
    const idsOf = (type: string) => input.filter((item) => item.type === type).map((item) => item.call_id);
    const [calls, outputs] = [idsOf('function_call'), idsOf('function_call_output')];
    for (const id of calls) {
      refuseIf(!outputs.includes(id), `No tool output found for function call ${id}`);
      const step = id.split('_')[1];
      refuseIf(
        !input.some((item) => item.id === `rs_${step}` || item.encrypted_content === `sealed-${step}`),
        `${id} was provided without its required reasoning item`,
      );
    }
    for (const id of outputs) refuseIf(!calls.includes(id), `No tool call found for output ${id}`);
  },
  events(turn, step) {
    const response = responseOf(turn, step);
    const items = response.output.flatMap((item, output_index) => [
      { type: 'response.output_item.added', output_index, item: { ...item, arguments: '' } },
      ...(item.type === 'reasoning' ? [] : halves(item.arguments ?? turn.text)).map((delta) => ({
        type:
          item.type === 'message' ? 'response.output_text.delta' : 'response.function_call_arguments.delta',
        item_id: item.id,
        output_index,
        delta,
      })),
      { type: 'response.output_item.done', output_index, item },
    ]);
    return [
      [{ type: 'response.created', response }, ...items],
      [{ type: turn.truncated ? 'response.incomplete' : 'response.completed', response }],
    ];
  },
};

function completionOf({ text, calls, truncated }: Turn, step: number) {
  const tool_calls = calls?.map(({ tool, args }, index) => ({
    index,
    id: `call_${step}_${index}`,
    type: 'function',
    function: { name: tool, arguments: argumentText(args) },
  }));
  return {
    message: { role: 'assistant', content: text ?? null, tool_calls },
    finish_reason: truncated ? 'length' : calls ? 'tool_calls' : 'stop',
    usage: { prompt_tokens: 10, completion_tokens: 5 },
  };
}

/** Chat Completions, which local servers speak too. */
export const openaiChat: Wire = {
  error,
  check({ tools = [], messages }) {
    refuseIf(tools.length > 128, 'tools: array too long');
    checkMedia(messages);
    for (const tool of tools) checkFunction({ strict: false, ...tool.function });
    // The rules of the chat templates of Mistral, Gemma and Qwen.
    const roles = messages
      .map(({ role }) => role)
      .join()
      .replace(/^(system|developer),/, '');
    refuseIf(!roles.startsWith('user'), 'the conversation must begin with a user');
    refuseIf(
      /system|developer|tool,user|user,user|assistant,assistant/.test(roles),
      `unexpected role in ${roles}`,
    );
    let unanswered: string[] = [];
    for (const message of [...messages, { role: 'end' }]) {
      if (message.role === 'tool') {
        refuseIf(!unanswered.includes(message.tool_call_id), 'a tool message must answer a tool call');
        unanswered = unanswered.filter((id) => id !== message.tool_call_id);
      } else {
        refuseIf(unanswered.length > 0, `no response message for ${unanswered.join()}`);
        unanswered = message.tool_calls?.map(({ id }) => id) ?? [];
      }
    }
  },
  answer(turn, step) {
    const { usage, ...choice } = completionOf(turn, step);
    return { id: `chat_${step}`, choices: [{ index: 0, ...choice }], usage };
  },
  events(turn, step) {
    const { message, finish_reason, usage } = completionOf(turn, step);
    const deltas = [
      ...(turn.text ? halves(turn.text) : []).map((content) => ({ content })),
      { tool_calls: message.tool_calls },
    ];
    return [
      deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
      [{ choices: [{ index: 0, delta: {}, finish_reason }], usage }],
    ];
  },
};
