export { compiledDialect, type Dialect, type DialectNote, toDialect } from './convert.js';
export { type Aliases, hashOf, renameKeys, toolNameFor } from './names.js';
export { requestProblem, strictTools } from './refusals.js';
export { type Target, TARGETS } from './rules.js';
