// Classes whose instances travel as something other than their fields.

import type { Symbol as TsSymbol, Type } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { type Doc, documented, type ObjectModel, STRING, type TypeModel } from './model.js';
import type { Reading } from './reading.js';

interface Parts {
  /** Reads another type. */
  readonly type: (type: Type) => Ask<TypeModel>;
  /** Reads the type as an object that has only those of its properties that pass the test. */
  readonly object: (keeps: (property: TsSymbol) => boolean) => Ask<TypeModel>;
}

/** Gives nothing for a type that is read as it is declared. */
export function* jsonFormOf({ symbols }: Reading, type: Type, read: Parts): Ask<TypeModel | undefined> {
  const { checker } = symbols;
  // A list has some forty methods, which the checker would work out and send for each type of element.
  if (type.isTupleType() || symbols.isArray(yield* type.getSymbol.gen())) return undefined;
  const properties = yield* type.getProperties.gen();
  const named = (name: string): TsSymbol | undefined => properties.find((one) => one.name === name);
  const standingIn = function* (form: TypeModel, by: NonNullable<Doc['standIn']>['by']): Ask<TypeModel> {
    const standIn = { by, type: yield* checker.typeToString.gen(type) };
    return documented(form, { description: '', tags: [], standIn });
  };

  if (['arrayBuffer', 'slice', 'stream', 'size'].every(named)) return { kind: 'native', name: 'Blob' };
  if (named('BYTES_PER_ELEMENT') && (yield* isUint8Array(symbols, properties))) {
    const bytes: TypeModel = { kind: 'native', name: 'Uint8Array' };
    return named('readUInt8') ? yield* standingIn(bytes, 'subclass') : bytes;
  }
  // A Date and a URL have `toJSON` too, and stay what they are.
  const toJSON =
    named('toISOString') && named('getTime') ? undefined : !named('searchParams') && named('toJSON');
  const [signature] = toJSON
    ? yield* (yield* checker.getTypeOfSymbol.gen(toJSON)).getCallSignatures.gen()
    : [];
  if (signature) {
    const returned = yield* signature.getReturnType.gen();
    const form = returned === type ? yield* read.object((one) => one !== toJSON) : yield* read.type(returned);
    return yield* standingIn(form, 'toJSON');
  }
  const stack = named('stack');
  if (!stack || !symbols.isBuiltIn(stack) || !named('message')) return undefined;
  const own = yield* read.object((one) => !symbols.isBuiltIn(one) && !ERROR_PARTS.has(one.name));
  return yield* standingIn(asError(own), 'Error');
}

const ERROR_PARTS: ReadonlySet<string> = new Set(['name', 'message', 'stack', 'cause']);

function asError(own: TypeModel): ObjectModel {
  if (own.kind === 'documented') return asError(own.type);
  const text = ['name', 'message'].map((name) => ({ name, type: STRING, optional: false }));
  const { properties = [], behaviour } = own.kind === 'object' ? own : {};
  return {
    kind: 'object',
    properties: [...text, ...properties],
    indexes: [],
    ...(behaviour && { behaviour }),
  };
}

function* isUint8Array({ checker }: Symbols, properties: readonly TsSymbol[]): Ask<boolean> {
  const tag = properties.find(({ escapedName }) => String(escapedName).startsWith('__@toStringTag'));
  const name = tag && (yield* checker.getTypeOfSymbol.gen(tag));
  return name !== undefined && name.isStringLiteralType() && name.value === 'Uint8Array';
}

/**
 * Stripe declares its HTTP response as a required property of every object that it returns, and makes it
 * non-enumerable. No result holds it, so no schema may promise it.
 */
export function isHidden({ name, declarations }: TsSymbol): boolean {
  return name === 'lastResponse' && declarations.some(({ path }) => path.includes('/node_modules/stripe/'));
}
