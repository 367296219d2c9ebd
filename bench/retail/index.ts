export { edges } from './edges.js';
export { plain } from './plain.js';
export { Shop } from './shop.js';
