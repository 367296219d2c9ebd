/** The tools that the conformance suite calls, under the names and with the fields that it expects. */
export const TOOLS = `/// <reference lib="dom" />
import { dependsOnInterrupt, Toolbox, type ToolContext, toolify } from 'toolwright';

const part = (type: string) => new Blob([new Uint8Array([1, 2, 3])], { type });

/** Gives an image. */
const test_image_content = toolify(() => part('image/png'));

/** Gives a sound. */
const test_audio_content = toolify(() => part('audio/wav'));

/** Gives a file. */
const test_embedded_resource = toolify(() => part('application/pdf'));

/** Gives text, an image and a file. */
const test_multiple_content_types = toolify(() => ({ image: part('image/png'), file: part('application/json') }));

/** Reports its progress. */
const test_tool_with_progress = toolify(async (context: ToolContext) => {
  for (const done of [0, 50, 100]) {
    context.progress({ done, total: 100 });
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return 'done';
});

/** Says something. */
const test_simple_text = toolify(() => 'This is a simple text response for testing.');

/** Always fails. */
const test_error_handling = toolify((): void => {
  throw new Error('This tool intentionally returns an error for testing');
});

/** Asks who you are. */
const test_elicitation = toolify((message: string, username: string, email: string) => ({ message, username, email }), {
  use: [dependsOnInterrupt('username', { prompt: 'Name?' }), dependsOnInterrupt('email', { prompt: 'Email?' })],
});

/** Greets you. */
const test_input_required_result_elicitation = toolify((user_name = 'stranger') => 'Hello, ' + user_name, {
  use: [dependsOnInterrupt('user_name', { prompt: 'What is your name?' })],
});

/** Asks for a confirmation. */
const test_input_required_result_request_state = toolify((ok: boolean) => (ok ? 'state-ok' : 'refused'), {
  use: [dependsOnInterrupt('ok', { prompt: 'Please confirm' })],
});

/** Asks two questions. */
const test_input_required_result_multi_round = toolify((name: string, color: string) => ({ name, color }), {
  use: [dependsOnInterrupt('name', { prompt: 'Name?' }), dependsOnInterrupt('color', { prompt: 'Colour?' })],
});

/** Needs approval. */
const test_input_required_result_tampered_state = toolify(() => 'done', { destructive: true });

/** Asks, so that the suite can see what the response's stream holds. */
const test_streaming_elicitation = toolify(() => 'done', { destructive: true });

/** Must send no log message, as no level was asked for. */
const test_logging_tool = toolify(() => 'done');

/** Is added the first time that the suite listens. */
const first = toolify(() => 'done');

/** Is added the second time. */
const second = toolify(() => 'done');

/** Is added the third time. */
const third = toolify(() => 'done');

const waiting = [first, second, third];

/** Changes the list of tools. */
const test_trigger_tool_change = toolify((): void => {
  const next = waiting.shift();
  if (next) box.addTool(next);
});

const box: Toolbox = new Toolbox({
  tools: [
    test_trigger_tool_change,
    test_simple_text,
    test_image_content,
    test_audio_content,
    test_embedded_resource,
    test_multiple_content_types,
    test_tool_with_progress,
    test_streaming_elicitation,
    test_logging_tool,
    test_error_handling,
    test_elicitation,
    test_input_required_result_elicitation,
    test_input_required_result_request_state,
    test_input_required_result_multi_round,
    test_input_required_result_tampered_state,
  ],
});
export default box;
`;
