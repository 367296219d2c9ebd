/** A page's fenced blocks. `file` is the name that the paragraph before a block gives it, as in "Save this as `a.ts`:". */
export function blocksOf(page: string) {
  return [...page.matchAll(/(?:`(\S+)`:\n\n)?^```(.*)\n([^]*?)^```$/gm)].map(([, name, language, text]) => ({
    language,
    text,
    file: /\.(ts|json)$/.test(name ?? '') ? name : undefined,
  }));
}
