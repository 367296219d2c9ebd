// What the server does not pass of the official conformance suite, and why. A `*` stands for any text.

export const SCENARIOS_LEFT_OUT = [
  // The command serves only tools.
  'resources-*',
  'sep-2164-resource-not-found',
  'prompts-*',
  'completion-complete',
  'input-required-result-non-tool-request',
  // The server sends no log notifications.
  'logging-set-level',
  'tools-call-with-logging',
  // The server asks for neither sampling nor roots.
  'tools-call-sampling',
  'input-required-result-basic-sampling',
  'input-required-result-basic-list-roots',
  'input-required-result-multiple-input-requests',
  'input-required-result-capability-check',
  // A question has no default, and no titled or multiple choices.
  'elicitation-sep1034-defaults',
  'elicitation-sep1330-enums',
  // These need keywords that no type compiles to: `if`, `$anchor` and `x-mcp-header`.
  'json-schema-2020-12',
  'http-custom-header-server-validation',
  // A stream can be resumed only after a form.
  'server-sse-polling',
  // This scenario answers without a `requestState`. The server ignores such an answer and asks the question.
  'input-required-result-ignore-extra-params',
];

export const CHECKS_LEFT_OUT = [
  // In the scenario `caching`. The command serves only tools.
  'sep-2549-prompts-*',
  'sep-2549-resources-*',
  // In `server-stateless`. A client that cannot elicit gets a tool error, which its model can read, in place of error -32021.
  'sep-2575-server-rejects-undeclared-capability',
  'sep-2575-missing-capability-http-400',
];
