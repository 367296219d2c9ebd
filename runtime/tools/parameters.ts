// Puts the named values of a call where a tool's signature wants them.

import type { ToolData } from '../compiled.js';
import { type Fields, fieldOf, setField } from '../schema/kinds.js';
import type { Values } from './registered-tool.js';

function valueOf(name: string, { args, hidden }: Values): unknown {
  return hidden.has(name) ? hidden.get(name) : fieldOf(args, name);
}

/** What is absent is left alone, so that an initializer holds. */
export function assignFields(object: Fields, names: readonly string[], values: Values): Fields {
  for (const name of names) {
    const value = valueOf(name, values);
    if (value !== undefined) setField(object, name, value);
  }
  return object;
}

export function positional(values: Values, { parameters }: ToolData): unknown[] {
  let list: unknown[] = [];
  for (const parameter of parameters) {
    if (typeof parameter === 'string') list.push(valueOf(parameter, values));
    else if ('spread' in parameter) list = list.concat(valueOf(parameter.spread, values) ?? []);
    else list.push(parameter.fields === true ? values.args : assignFields({}, parameter.fields, values));
  }
  return list;
}
