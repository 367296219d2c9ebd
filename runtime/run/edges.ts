// All of the engine that only edges to tools, agents and people need. The rest of it reaches that code through this file alone, so
// a build that sees no such edge can leave it out.

import {
  awaitedResults,
  consultAgents,
  injectedInto,
  labelsOfInput,
  leftBlank,
  openInputs,
  take,
} from './added-calls.js';
import { EdgeScheduler } from './edge-scheduler.js';
import { hasReading, refresh } from './freshness.js';
import { revise } from './inputs.js';
import { EdgeMemory } from './kept.js';
import { checkReferences } from './references.js';

const all = {
  EdgeScheduler,
  EdgeMemory,
  take,
  consultAgents,
  openInputs,
  injectedInto,
  labelsOfInput,
  leftBlank,
  awaitedResults,
  hasReading,
  refresh,
  revise,
  checkReferences,
};

export const edges = all as typeof all | undefined;
