// The graph that a schema is written from.

import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { Doc, TypeModel } from '../types/model.js';

/** One use of a shape, with the doc comments that describe it there. */
export interface Use {
  readonly shape: Shape;
  readonly docs: readonly Doc[];
  readonly legend?: string;
  readonly type: TypeModel;
  readonly optional: boolean;
  /** It allows no value but `undefined`. */
  readonly isEmpty: boolean;
}

export interface Writer {
  /** Whether to write the keywords that only this package's runtime knows. */
  readonly isExact: boolean;
  write(use: Use): JsonSchema;
}

export interface ShapeBody {
  readonly children: readonly Use[];
  readonly render: (writer: Writer) => JsonSchema;
}

export interface Shape {
  readonly name: string | undefined;
  /** Absent while its children are being built. */
  body?: ShapeBody;
  isRecursive: boolean;
  uses: number;
  /** The number of nodes when written out in full. */
  size: number;
}
