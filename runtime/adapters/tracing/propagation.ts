// How a trace crosses an MCP connection. OpenTelemetry is an optional package that the MCP adapters cannot import, so
// `traceEvents` puts the code for it here, and without that nothing is sent or read.

import type { Fields } from '../../schema/kinds.js';

export interface Propagator {
  /** The fields of `_meta` that name the active span, if there is one. */
  inject(): Fields | undefined;
  /** Does `work` inside the span that a request's `_meta` names. */
  within<Value>(meta: Fields | undefined, work: () => Value): Value;
}

export const propagation: { current?: Propagator } = {};
