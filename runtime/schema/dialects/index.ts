export { type Dialect, type DialectNote, toDialect } from './convert.js';
export { requestProblem, strictTools } from './request-limits.js';
export { type Target, TARGETS } from './rules.js';
