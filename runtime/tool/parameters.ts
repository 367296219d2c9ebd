// Puts the named values of a call where a tool's signature wants them.

import type { ToolData } from '../compiled.js';
import { type Fields, fieldOf, setField } from '../schema/kinds.js';
import type { Values } from './registered-tool.js';

export type NamedValues = Pick<Values, 'args' | 'hidden'>;

function valueOf(name: string, { args, hidden }: NamedValues): unknown {
  return hidden.has(name) ? hidden.get(name) : fieldOf(args, name);
}

/** Sets the fields that have a value. The others keep what their initializers gave them. */
export function assignFields(object: Fields, names: readonly string[], values: NamedValues): Fields {
  for (const name of names) {
    const value = valueOf(name, values);
    if (value !== undefined) setField(object, name, value);
  }
  return object;
}

/** Adds the values that a compiled signature takes from the call itself, under the names that it gives them. */
export function withContext(values: Values, { entry, context = [] }: ToolData): NamedValues {
  if (entry.dryRunCapable) values.hidden.set('dryRun', values.dryRun);
  for (const name of context) values.hidden.set(name, values.context());
  return values;
}

export function positional(values: NamedValues, { parameters }: ToolData): unknown[] {
  let list: unknown[] = [];
  for (const parameter of parameters) {
    if (typeof parameter === 'string') list.push(valueOf(parameter, values));
    else if ('spread' in parameter) list = list.concat(valueOf(parameter.spread, values) ?? []);
    else list.push(parameter.fields === true ? values.args : assignFields({}, parameter.fields, values));
  }
  return list;
}
