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

function checkTools(tools) {
  for (const { name, input_schema } of tools) {
    refuseIf(!/^[\w-]{1,64}$/.test(name), `invalid tool name ${name}`);
    refuseIf(input_schema.type !== 'object' || input_schema.anyOf, `${name}: the root must be an object`);
    refuseIf(input_schema.oneOf ?? input_schema.allOf, `${name}: no oneOf or allOf at the top level`);
    for (const key of schemasIn(input_schema).flatMap(({ properties = {} }) => Object.keys(properties)))
      refuseIf(!/^[a-zA-Z0-9_.-]{1,64}$/.test(key), `invalid property key ${key}`);
  }
  refuseIf(new Set(tools.map(({ name }) => name)).size < tools.length, 'tool names must be unique');

  const strict = tools.filter((tool) => tool.strict).map((tool) => tool.input_schema);
  for (const schema of strict) {
    refuseKeywords(schema, 'oneOf not minimum maximum exclusiveMinimum exclusiveMaximum multipleOf');
    refuseKeywords(schema, 'minLength maxLength maxItems uniqueItems');
    for (const [name, definition] of Object.entries(schema.$defs ?? {}))
      refuseIf(
        JSON.stringify(definition).includes(`"#/$defs/${name}"`),
        'recursive schemas are not supported',
      );
  }
  const nodes = strict.flatMap(schemasIn);
  for (const node of nodes) {
    refuseIf(node.minItems > 1, 'minItems must be 0 or 1');
    refuseIf(node.type === 'object' && node.additionalProperties !== false, 'objects must be closed');
  }
  const optionals = nodes.flatMap(({ properties = {}, required = [] }) =>
    Object.keys(properties).filter((key) => !required.includes(key)),
  );
  refuseIf(strict.length > 20, 'too many strict tools');
  refuseIf(optionals.length > 10, 'Schema is too complex for compilation');
  refuseIf(nodes.filter(({ anyOf, type }) => anyOf || Array.isArray(type)).length > 16, 'too many unions');
}

function checkMessages(messages) {
  refuseIf(messages[0].role !== 'user' || messages.at(-1).role !== 'user', 'a user must begin and end');
  const seen = new Set();
  let unanswered: string[] = [];
  for (const { content } of messages) {
    refuseIf(content.length === 0, 'messages must have content');
    const results = content.filter(({ type }) => type === 'tool_result').map((block) => block.tool_use_id);
    refuseIf(
      results.toSorted().join() !== unanswered.toSorted().join(),
      'each tool_use needs a tool_result in the next message',
    );
    refuseIf(
      content.slice(0, results.length).some(({ type }) => type !== 'tool_result'),
      'results go first',
    );
    refuseIf(
      content.some(({ type, text }) => type === 'text' && !text.trim()),
      'text must not be blank',
    );

    const calls = content.filter(({ type }) => type === 'tool_use');
    for (const { id, input } of calls) {
      refuseIf(seen.has(id) || !/^[\w-]+$/.test(id), `tool_use ids must be unique and plain: ${id}`);
      refuseIf(typeof input !== 'object' || !input || Array.isArray(input), 'input must be a dictionary');
      seen.add(id);
    }
    unanswered = calls.map(({ id }) => id);
  }
}

const prefixOf = ({ system, tools, messages }, count = messages.length) =>
  JSON.stringify([system, tools, messages.slice(0, count)]);

function checkThinking(body, answered) {
  const { messages, thinking: mode } = body;
  const hasBudget = mode?.type === 'enabled';
  messages.forEach(({ content }, at) => {
    for (const { thinking, signature } of content.filter(({ type }) => type === 'thinking')) {
      const step = signature.split('-')[1];
      refuseIf(thinking !== `Thought ${step}`, 'thinking was modified');
      refuseIf(
        !hasBudget && prefixOf(answered[step]) !== prefixOf(body, at),
        'the block is bound to a different conversation',
      );
    }
  });
  const inTurn = messages.at(-1).content[0].type === 'tool_result';
  refuseIf(
    hasBudget && inTurn && messages.at(-2).content[0].type !== 'thinking',
    'expected thinking before tool_use',
  );
}

const messageOf = ({ text, calls = [], truncated }: Turn, step: number) => ({
  type: 'message',
  id: `msg_${step}`,
  role: 'assistant',
  content: [
    { type: 'thinking', thinking: `Thought ${step}`, signature: `signed-${step}` },
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(({ tool, args = {} }, index) => ({
      type: 'tool_use',
      id: `toolu_${step}_${index}`,
      name: tool,
      input: args,
    })),
  ],
  stop_reason: truncated ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn',
  usage: { input_tokens: 10, output_tokens: 5 },
});

function piecesOf(block): [start: object, deltas: object[]] {
  if (block.type === 'text')
    return [{ ...block, text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (block.type === 'tool_use')
    return [
      { ...block, input: {} },
      halves(argumentText(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ];
  return [
    { type: 'thinking', thinking: '' },
    [
      ...halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature: block.signature },
    ],
  ];
}

/** The Messages API, with thinking. */
export const anthropicMessages: Wire = {
  error: (status, message) => ({
    type: 'error',
    error: { type: status < 500 ? 'invalid_request_error' : 'api_error', message },
  }),
  answer: messageOf,
  check(body, answered) {
    const { tools = [], messages, tool_choice, thinking } = body;
    checkTools(tools);
    checkMessages(messages);
    checkThinking(body, answered);
    for (const { media_type } of objectsIn(messages).filter(({ type }) => type === 'base64'))
      refuseIf(
        !/^(image\/(png|jpeg|gif|webp)|application\/pdf)$/.test(media_type),
        `cannot read ${media_type}`,
      );
    refuseIf(objectsIn(body).filter((one) => one.cache_control).length > 4, 'too many cache breakpoints');
    const forced = ['any', 'tool'].includes(tool_choice?.type);
    refuseIf(forced && thinking?.type === 'enabled', 'thinking cannot be enabled when a tool is forced');
  },
  events(turn, step) {
    const { content, stop_reason, ...message } = messageOf(turn, step);
    const blocks = content.flatMap((block, index) => {
      const [content_block, deltas] = piecesOf(block);
      return [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    });
    return [
      [{ type: 'message_start', message }, ...blocks],
      [{ type: 'message_delta', delta: { stop_reason }, usage: message.usage }, { type: 'message_stop' }],
    ];
  },
};
