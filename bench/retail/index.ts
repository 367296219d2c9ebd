export { edges } from './edges.js';
export { plain } from './plain.js';
export { rules } from './rules.js';
export { Shop } from './shop.js';
