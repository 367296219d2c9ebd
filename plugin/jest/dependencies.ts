// Jest's `--watch` and `--onlyChanged` pass over imports of types, from which the schemas of tools are made.

export function extract(code: string, _path: string, find: (code: string) => Set<string>): Set<string> {
  return find(code.replace(/\b(import|export)\s+type\b/g, '$1'));
}

export function getCacheKey(): string {
  return 'with types';
}
