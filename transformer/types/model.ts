// What the checker's types mean for JSON. It is plain data: the phases after this one never see TypeScript.

import type { Location } from '../source.js';
import type { Meaning } from './tags.js';

type Primitive = string | number | boolean | null;

export interface DocTag {
  readonly name: string;
  readonly text: string;
  readonly location: Location;
  /** The kind of typia tag that it was written as. A fault in one is shown where the type is used. */
  readonly typeTag?: string;
  /** What the decorator that this tag stands for means. Such a tag holds for arguments, and not for results. */
  readonly meaning?: Meaning;
  /** The only values that the decorator lets pass. */
  readonly only?: readonly Primitive[];
}

/** The name of a tag that looks like a constraint and is not read as one. Its text is the advice to give. */
export const UNREAD = 'unread tag';

/** Likewise for a proper constraint that has nothing to constrain. */
export const IDLE = 'idle tag';

/** A doc comment. One comment is always one object, so that it can be told from an equal one. */
export interface Doc {
  readonly description: string;
  readonly tags: readonly DocTag[];
  /** The type under this comment is what an instance of the class `type` becomes in a result. */
  readonly standIn?: { readonly by: 'toJSON' | 'Error' | 'subclass'; readonly type: string };
  /** The type under this comment stands for this one: a base's declaration of the property, or the place it was looked up in. */
  readonly restates?: TypeModel;
  /** Whether the type was looked up in what it restates, as in `Dto['id']`, which leaves decorators behind. */
  readonly isLookup?: boolean;
}

/** Stands on a type whose constraints, if it was meant to have any, could not be followed to it. */
export const LOST_CONSTRAINT: Doc = { description: '', tags: [] };

/** Stands on a field of a compiled class, of whose decorators some could not be enforced. */
export const COMPILED_RULES: Doc = { description: '', tags: [] };

/** The types that JSON does not have, and that the runtime converts or carries. */
export type NativeName = 'Date' | 'URL' | 'bigint' | 'Uint8Array' | 'Blob';

export interface Property {
  readonly name: string;
  readonly type: TypeModel;
  readonly optional: boolean;
  /** The code that a class gives it as a default. An argument is a plain object, for which that never runs. */
  readonly initializer?: string | undefined;
}

export interface IndexSignature {
  /** What a key must match; any key, if absent. */
  readonly pattern?: string;
  readonly type: TypeModel;
}

export interface ObjectModel {
  readonly kind: 'object';
  readonly properties: readonly Property[];
  readonly indexes: readonly IndexSignature[];
  /** A method or private member of a class. A result can leave it out, but an argument cannot supply it. */
  readonly behaviour?: string;
}

export interface TupleModel {
  readonly kind: 'tuple';
  readonly head: readonly TypeModel[];
  /** How many of `head` are required. */
  readonly required: number;
  readonly rest?: TypeModel;
  readonly tail: readonly TypeModel[];
}

export interface InvalidModel {
  readonly kind: 'invalid';
  readonly problem: 'not_json' | 'unresolved';
  readonly text: string;
}

/** A type that is read once and shared. `type` is set by the time reading ends, which is how types recurse. */
export interface Definition {
  readonly name: string | undefined;
  readonly type: TypeModel;
  /** Of a copy that a `@param` describes: the type with the same constraints, and without that prose. */
  readonly enforced?: TypeModel | undefined;
}

/** A type that is no union and no reference. */
export type SingleModel =
  | { readonly kind: 'any' | 'unknown' | 'nonNull' | 'undefined' }
  /** `meaning` is what the name and the comment of an enum member say. */
  | { readonly kind: 'literal'; readonly value: string | number | boolean | null; readonly meaning?: string }
  | { readonly kind: 'number'; readonly brand?: string }
  | { readonly kind: 'string'; readonly brand?: string; readonly patterns?: readonly string[] }
  | { readonly kind: 'native'; readonly name: NativeName }
  | { readonly kind: 'array'; readonly element: TypeModel }
  | TupleModel
  | ObjectModel
  | InvalidModel;

export type TypeModel =
  | SingleModel
  | { readonly kind: 'union'; readonly members: readonly TypeModel[] }
  | { readonly kind: 'reference'; readonly definition: Definition }
  | {
      readonly kind: 'documented';
      readonly type: TypeModel;
      readonly doc: Doc;
      /** The comment was written for another type, or by someone else, so a tag that does not fit is dropped. */
      readonly lenient: boolean;
    };

export const ANY: TypeModel = { kind: 'any' };
export const UNKNOWN: TypeModel = { kind: 'unknown' };
export const UNDEFINED: TypeModel = { kind: 'undefined' };
export const STRING: TypeModel = { kind: 'string' };
export const NUMBER: TypeModel = { kind: 'number' };
export const NEVER: TypeModel = { kind: 'union', members: [] };

export const BOOLEAN: TypeModel = {
  kind: 'union',
  members: [
    { kind: 'literal', value: true },
    { kind: 'literal', value: false },
  ],
};

export function unionOf(members: readonly TypeModel[]): TypeModel {
  return members.length === 1 ? members[0]! : { kind: 'union', members };
}

export function invalid(problem: InvalidModel['problem'], text: string): InvalidModel {
  return { kind: 'invalid', problem, text };
}

export function documented(type: TypeModel, doc: Doc | undefined, lenient = false): TypeModel {
  return doc ? { kind: 'documented', type, doc, lenient } : type;
}

export function restating(type: TypeModel, original: TypeModel, isLookup = false): TypeModel {
  return documented(type, { description: '', tags: [], restates: original, isLookup });
}

/** Stands where reading stopped, because the type was past its budget or expanded without end. */
export const ENDLESS = invalid('unresolved', 'a type that is too large');
