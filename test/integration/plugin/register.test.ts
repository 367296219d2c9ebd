import { registerSuite } from '../../plugin/support/register-suite.js';
import { program } from '../../support/programs.js';

registerSuite(program('node'));
