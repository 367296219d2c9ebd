// As much of the AI SDK's language model protocol (v3 and v4) as an agent uses. It is declared here so that
// the package's types need no other package.

import type { FinishReason } from '../../agent-events.js';
import type { Json, JsonSchema } from '../../schema/schema.js';

/** Any AI SDK language model, such as `openai('…')` or `anthropic('…')`. */
export interface LanguageModel {
  readonly specificationVersion: 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doGenerate(request: never): PromiseLike<unknown>;
  doStream(request: never): PromiseLike<unknown>;
}

/** By provider. What arrives as `providerMetadata` goes back as `providerOptions`, unread. */
export type ProviderData = Readonly<Record<string, Readonly<Record<string, Json | undefined>>>>;

/** Sent with every request to a model. */
export interface ModelSettings {
  readonly maxOutputTokens?: number;
  readonly temperature?: number;
  readonly topP?: number;
  readonly topK?: number;
  readonly presencePenalty?: number;
  readonly frequencyPenalty?: number;
  readonly stopSequences?: readonly string[];
  readonly seed?: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly providerOptions?: ProviderData;
}

export interface TextPart {
  readonly type: 'text' | 'reasoning';
  readonly text: string;
  readonly providerOptions?: ProviderData;
}

/** An image or a file, as it is stored: in base64, or by its URL. */
export type MediaPart = {
  readonly type: 'media';
  readonly mediaType: string;
  readonly name?: string;
  readonly providerOptions?: ProviderData;
} & ({ readonly data: string } | { readonly url: string });

export interface CallPart {
  readonly type: 'tool-call';
  readonly toolCallId: string;
  readonly toolName: string;
  readonly input: unknown;
  readonly providerOptions?: ProviderData;
}

export interface CustomPart {
  readonly type: 'custom';
  readonly kind: string;
  readonly providerOptions?: ProviderData;
}

export interface ResultPart {
  readonly type: 'tool-result';
  readonly toolCallId: string;
  readonly toolName: string;
  readonly output: { readonly type: 'json' | 'text' | 'error-json' | 'content'; readonly value: unknown };
  /** What a script or an agent wrote for the call, as lines. It is not sent, unless this result is left out. */
  readonly writes?: string;
}

export type AssistantPart = TextPart | CallPart | CustomPart | MediaPart;

export type Part = AssistantPart | ResultPart;

/** A message of a thread, redacted. */
export type Message =
  | { readonly role: 'system'; readonly content: string; readonly providerOptions?: ProviderData }
  | { readonly role: 'user'; readonly content: readonly (TextPart | MediaPart)[] }
  | { readonly role: 'assistant'; readonly content: readonly AssistantPart[] }
  | { readonly role: 'tool'; readonly content: readonly ResultPart[] };

export interface FunctionTool {
  readonly type: 'function';
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonSchema;
  readonly strict: boolean;
}

export type ToolChoice =
  { readonly type: 'auto' | 'none' | 'required' } | { readonly type: 'tool'; readonly toolName: string };

export interface ModelRequest extends ModelSettings {
  readonly prompt: readonly Message[];
  readonly tools?: readonly FunctionTool[];
  readonly toolChoice?: ToolChoice;
  readonly responseFormat?: { readonly type: 'json'; readonly schema: object };
  readonly abortSignal?: AbortSignal;
}

/** What a model produces. A call's `input` is JSON text. Other kinds, such as sources, are passed over. */
export type Content = { readonly providerMetadata?: ProviderData } & (
  | { readonly type: 'text' | 'reasoning'; readonly text: string }
  | {
      readonly type: 'tool-call';
      readonly toolCallId: string;
      readonly toolName: string;
      readonly input: string;
      readonly providerExecuted?: boolean;
    }
  | { readonly type: 'custom'; readonly kind: string }
  | {
      readonly type: 'file';
      readonly mediaType: string;
      /** Base64 or bytes. Version 4 wraps those, and may give a URL instead. */
      readonly data:
        string | Uint8Array | { readonly data?: string | Uint8Array; readonly url?: URL | string };
    }
);

export interface Finish {
  readonly finishReason: { readonly unified: FinishReason; readonly raw?: string };
  readonly usage?: {
    readonly inputTokens?: { readonly total?: number; readonly cacheRead?: number };
    readonly outputTokens?: { readonly total?: number; readonly reasoning?: number };
  };
}

export interface ModelResponse extends Finish {
  readonly content: readonly Content[];
}

export type StreamPart =
  | {
      readonly type: `${'text' | 'reasoning'}-${'start' | 'delta' | 'end'}`;
      readonly id: string;
      readonly delta?: string;
      readonly providerMetadata?: ProviderData;
    }
  | Extract<Content, { type: 'tool-call' | 'custom' | 'file' }>
  | ({ readonly type: 'finish' } & Finish)
  | { readonly type: 'error'; readonly error: unknown };

/** A `LanguageModel` as it is called. */
export interface CallableModel extends LanguageModel {
  doGenerate(request: ModelRequest): PromiseLike<ModelResponse>;
  doStream(request: ModelRequest): PromiseLike<{ readonly stream: ReadableStream<StreamPart> }>;
}
