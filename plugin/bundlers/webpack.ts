import { createWebpackPlugin } from 'unplugin';
import type { ToolwrightOptions } from '../options.js';
import { webpackPlugin } from './webpack-hooks.js';

export type { ToolwrightOptions };

/** The Toolwright plugin for webpack. */
export default function toolwright(options: ToolwrightOptions = {}): { apply(compiler: object): void } {
  return createWebpackPlugin(webpackPlugin)(options);
}
