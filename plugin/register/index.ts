// `node --import toolwright/register app.ts`

// Once the hooks are on, each import is a round trip to their thread, so the runtime's modules are loaded first.
import '../../runtime/index.js';
import { installHooks } from './install.js';

installHooks({ onErrors: 'exit' });
