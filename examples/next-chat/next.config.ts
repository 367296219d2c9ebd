import { withToolwright } from 'toolwright/next';

export default withToolwright({ agentRules: false });
