/** Only courtesy may follow the word, since "Yes, but…" is no yes. */
export function booleanOf(text: string): boolean | undefined {
  const [whole, yes] =
    /^(?:(y|yes|true|1)|n|no|false|0)(,? (please|thanks|thank you))?[.!]*$/i.exec(text) ?? [];
  return whole ? !!yes : undefined;
}
