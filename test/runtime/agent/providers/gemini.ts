import { halves, objectsIn, refuseIf, refuseKeywords, schemasIn, type Turn, type Wire } from './server.js';

const partsOf = ({ text, calls = [] }: Turn, step: number) => [
  ...(text ? halves(text) : []).map((half) => ({ text: half })),
  ...calls.map(({ tool, args = {} }, index) => ({
    functionCall: { name: tool, args },
    thoughtSignature: index === 0 ? `signed-${step}` : undefined,
  })),
];

const endOf = ({ truncated }: Turn, parts: object[]) => ({
  candidates: [{ content: { role: 'model', parts }, finishReason: truncated ? 'MAX_TOKENS' : 'STOP' }],
  usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
});

/** generateContent, with thought signatures. */
export const geminiContent: Wire = {
  error: (code, message) => ({
    error: { code, message, status: code < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL' },
  }),
  answer: (turn, step) => endOf(turn, partsOf(turn, step)),
  events: (turn, step) => [
    partsOf(turn, step).map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
    [endOf(turn, [{ text: '' }])],
  ],
  check({ tools = [], contents }) {
    const declarations = tools.flatMap((tool) => tool.functionDeclarations);
    refuseIf(declarations.length > 512, 'too many function declarations');
    for (const { name, parameters, parametersJsonSchema: schema } of declarations) {
      refuseIf(!/^[a-zA-Z_][\w.:-]{0,63}$/.test(name), `invalid function name ${name}`);
      for (const { type, items, format = 'enum', enum: values, properties } of schemasIn(parameters)) {
        refuseIf(type === 'array' && !items, `${name}: items: missing field`);
        refuseIf(!['enum', 'date-time'].includes(format), `${name}: the format ${format} is not supported`);
        refuseIf(values?.includes(''), `${name}: an enum value cannot be empty`);
        refuseIf(
          properties && Object.keys(properties).length === 0,
          `${name}: properties should be non-empty`,
        );
      }
      if (!schema) continue;
      refuseIf(schema.type !== 'object', `${name}: the root must be an object`);
      refuseKeywords(schema, 'const pattern propertyNames');
    }

    for (const { functionResponse } of objectsIn(contents))
      for (const { inlineData } of functionResponse?.parts ?? [])
        refuseIf(
          !/^(image\/(png|jpeg|webp)|application\/pdf|text\/plain)$/.test(inlineData.mimeType),
          'not for a response',
        );

    let unanswered: string[] = [];
    for (const { parts } of [...contents, { parts: [{}] }]) {
      refuseIf(parts.length === 0, 'contents.parts must not be empty');
      const responses = parts.flatMap((part) => part.functionResponse?.name ?? []);
      refuseIf(responses.join() !== unanswered.join(), 'each function call needs one function response');
      const calls = parts.filter((part) => part.functionCall);
      refuseIf(
        calls.length > 0 && !calls[0].thoughtSignature?.startsWith('signed-'),
        'a function call is missing its thought_signature',
      );
      unanswered = calls.map((part) => part.functionCall.name);
    }
  },
};
