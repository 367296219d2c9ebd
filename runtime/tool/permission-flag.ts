// A bundler cannot drop a compiled enum from a file that is in use, so this one has a file of its own.

/** What a tool may do. Combine flags with `|`; none implies another. */
export enum PermissionFlag {
  READ = 1,
  WRITE = 2,
  DELETE = 4,
  EXPORT = 8,
  IMPORT = 16,
  ADMIN = 32,
  IMPERSONATE = 64,
}
