import { memoryStore } from 'toolwright';
import { replaySuite } from './replay.js';

replaySuite(() => {
  const store = memoryStore();
  return () => store;
});
