export { TemporalAgent, type TemporalInvokeOptions } from './client/agent.js';
export type { TemporalOptions, TemporalRunOptions, TemporalRunState } from './client/runs.js';
export { TemporalToolbox } from './client/toolbox.js';
export { type ActivitiesOptions, createActivities } from './worker/activities.js';
