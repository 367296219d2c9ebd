// A tool's type is looked up twice: in the real program, and if need be in the marked one. These are the ways to it.

import type { Node, TypeNode } from 'typescript/ast';
import type { Checker, Signature, Type } from 'typescript/sync';
import type { Ask } from '../project/requests.js';

/** The real program or the marked one. */
export interface View {
  readonly checker: Checker;
  /** This program's node for one of the real program. */
  node<T extends Node>(real: T): T;
}

/** A question that can be put to either program. */
export type Find<T> = (view: View) => Ask<T | undefined>;

export function typeAt(node: Node): Find<Type> {
  return (view) => view.checker.getTypeAtLocation.gen(view.node(node));
}

export function typeWritten(node: Node): (view: View) => Ask<Type> {
  return (view) => view.checker.getTypeFromTypeNode.gen(view.node(node as TypeNode));
}

export function propertyOf(find: Find<Type>, name: string): Find<Type> {
  return function* (view) {
    const object = yield* find(view);
    return object && (yield* view.checker.getTypeOfPropertyOfType.gen(object, name));
  };
}

export function signatureOf(find: Find<Type>): Find<Signature> {
  return function* (view) {
    const type = yield* find(view);
    return type && (yield* type.getCallSignatures.gen())[0];
  };
}

export function parameterOf(find: Find<Signature>, index: number): Find<Type> {
  return function* (view) {
    const signature = yield* find(view);
    const symbol = signature && (yield* signature.getParameters.gen())[index];
    return symbol && (yield* view.checker.getTypeOfSymbol.gen(symbol));
  };
}

export function elementOf(find: Find<Type>, index: number): Find<Type> {
  return function* (view) {
    const tuple = yield* find(view);
    return tuple?.isTupleType() ? (yield* view.checker.getTypeArguments.gen(tuple))[index] : undefined;
  };
}

export function resultOf(find: Find<Signature>): Find<Type> {
  return function* (view) {
    const signature = yield* find(view);
    return signature && (yield* signature.getReturnType.gen());
  };
}
