// `node --import toolwright/register app.ts`

import { installHooks } from './install.js';

installHooks({ onErrors: 'exit' });
