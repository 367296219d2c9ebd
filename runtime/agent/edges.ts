// All that only agents who work for each other need. A swarm imports it outright. For `dependsOnAgent` it is reached
// through this file alone, so a build that sees no such edge can leave it out.

import { consult } from './consult.js';
import { survey } from './team.js';

export interface Teamwork {
  readonly consult: typeof consult;
  readonly survey: typeof survey;
}

export const edges = { consult, survey } as Teamwork | undefined;
