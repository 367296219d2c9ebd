/** A file as the compiler read it. Offsets into `text` are UTF-16, and it has no byte order mark. */
export interface Source {
  readonly path: string;
  readonly text: string;
}

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Location extends Span {
  readonly source: Source;
}

/** Generated text, mixed with spans of the user's own file that are kept. */
export type Code = readonly (string | Span)[];
