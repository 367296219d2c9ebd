/**
 * `work`, which must be pure, remembering its last result for each object that it gets first. It runs again when
 * `inputsOf` gives other values. A scan keeps the objects of unchanged files, so a rebuild redoes only what an edit reached.
 */
export function memoize<Args extends [object, ...unknown[]], Result>(
  work: (...args: Args) => Result,
  inputsOf: (...args: Args) => readonly unknown[] = () => [],
): (...args: Args) => Result {
  const known = new WeakMap<object, { readonly inputs: readonly unknown[]; readonly result: Result }>();
  return (...args) => {
    const inputs = inputsOf(...args);
    const last = known.get(args[0]);
    if (last?.inputs.length === inputs.length && last.inputs.every((input, at) => input === inputs[at]))
      return last.result;
    const result = work(...args);
    known.set(args[0], { inputs, result });
    return result;
  };
}

/** The map's value for a key, which is worked out if it has none yet. */
export function remembered<Key, Value>(known: Map<Key, Value>, key: Key, work: () => Value): Value {
  let value = known.get(key);
  if (value === undefined && !known.has(key)) known.set(key, (value = work()));
  return value as Value;
}
