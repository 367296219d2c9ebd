import { PermissionError } from '../errors.js';
import type { PermissionName } from '../manifest.js';

/** A set, flags, or names. */
export type Permissions = PermissionSet | number | readonly (PermissionName | (string & {}))[];

/** In the order of their bits. */
const NAMES: readonly PermissionName[] = [
  'read',
  'write',
  'delete',
  'export',
  'import',
  'admin',
  'impersonate',
];
const DESTRUCTIVE: readonly PermissionName[] = ['delete', 'import', 'admin', 'impersonate'];
export const ALL_FLAGS = 127;

export function permissionNames(flags: number): PermissionName[] {
  return NAMES.filter((_, bit) => flags & (1 << bit));
}

/** Throws on an unknown name or flag. */
export function permissionFlags(permissions: Permissions): number {
  if (Array.isArray(permissions)) return permissions.reduce((flags: number, name) => flags | flagOf(name), 0);
  const flags = typeof permissions === 'number' ? permissions : (permissions as PermissionSet | null)?.flags;
  if (flags === undefined || (flags & ALL_FLAGS) !== flags) {
    throw new TypeError('Permissions must be a PermissionSet, flags or an array of names.');
  }
  return flags;
}

function flagOf(name: unknown): number {
  const bit = NAMES.indexOf(String(name).toLowerCase() as PermissionName);
  if (bit < 0) throw new TypeError(`Unknown permission "${String(name)}". Use one of: ${NAMES.join(', ')}.`);
  return 1 << bit;
}

export function impliesDestructive(names: readonly PermissionName[]): boolean {
  return names.some((name) => DESTRUCTIVE.includes(name));
}

/** The tags that a tool has without declaring them. */
export function derivedTags(names: readonly PermissionName[], destructive: boolean): string[] {
  return destructive || impliesDestructive(names) ? [...names, 'destructive'] : [...names];
}

/**
 * An immutable set of permissions.
 * @toolwright PermissionSet
 */
export class PermissionSet {
  readonly flags: number;

  constructor(flags: number = 0) {
    this.flags = permissionFlags(flags);
    Object.freeze(this);
  }

  static all(): PermissionSet {
    return new PermissionSet(ALL_FLAGS);
  }

  static fromNames(names: readonly (PermissionName | (string & {}))[]): PermissionSet {
    return new PermissionSet(permissionFlags(names));
  }

  /** Whether it holds every one of `permissions`. */
  has(permissions: Permissions): boolean {
    return (permissionFlags(permissions) & ~this.flags) === 0;
  }

  union(other: Permissions): PermissionSet {
    return new PermissionSet(this.flags | permissionFlags(other));
  }

  intersection(other: Permissions): PermissionSet {
    return new PermissionSet(this.flags & permissionFlags(other));
  }

  equals(other: Permissions): boolean {
    return this.flags === permissionFlags(other);
  }

  toList(): PermissionName[] {
    return permissionNames(this.flags);
  }

  /** Whether it holds DELETE, IMPORT, ADMIN or IMPERSONATE. */
  isDestructive(): boolean {
    return impliesDestructive(this.toList());
  }
}

/** Throws a `PermissionError` that names whatever of `required` is not `granted`. */
export function requirePermissions(granted: Permissions, required: Permissions): void {
  const missing = permissionFlags(required) & ~permissionFlags(granted);
  if (missing) throw new PermissionError(permissionNames(missing));
}
