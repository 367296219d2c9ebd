// Runs one case of the contract, on a Node that has node:sqlite.

import { sqliteStore } from 'toolwright/sqlite';
import { contract } from '../../../runtime/stores/contract.ts';

const [name, path] = process.argv.slice(2);
const inMemory = path === ':memory:' ? sqliteStore(path) : undefined;
await contract[name](() => inMemory ?? sqliteStore(path));
console.log('passed');
