/** As `JSON.parse`, except that an integer which a number would round becomes a `bigint`. */
export function parseExactly(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const mark = `${Math.random()}:`;
  let isInString = false;
  // A longer integer is `Infinity`, which nothing takes.
  const marked = text.replace(/\\.|"|(?<![\w.+-])-?\d{16,309}(?![\w.])/g, (token) => {
    if (token === '"') isInString = !isInString;
    const isKept =
      isInString || token === '"' || (Number.isFinite(+token) && BigInt(+token) === BigInt(token));
    return isKept ? token : `"${mark}${token}"`;
  });
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_, one: unknown) =>
    typeof one === 'string' && one.startsWith(mark) ? BigInt(one.slice(mark.length)) : one,
  );
}

/** `undefined` when the text is not JSON. The parser's own message would quote a piece of it. */
export function parseJson(text: string): unknown {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}
