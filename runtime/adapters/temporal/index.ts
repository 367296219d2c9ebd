export {
  type TemporalRunOptions,
  type TemporalRunState,
  TemporalToolbox,
  type TemporalToolboxOptions,
} from './client.js';
export { type ActivitiesOptions, createActivities } from './worker/activities.js';
