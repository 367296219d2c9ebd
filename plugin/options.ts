/** The options of every build plugin. */
export interface ToolwrightOptions {
  /** Defaults to the nearest tsconfig.json. */
  readonly tsconfig?: string | undefined;
  /** Where to write the manifest, relative to the output directory; `false`, the default for a browser, writes none. */
  readonly manifest?: string | boolean | undefined;
  /** Warn of what these providers would refuse or lose. */
  readonly targets?: readonly ('openai' | 'anthropic' | 'gemini')[] | undefined;
}
