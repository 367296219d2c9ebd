import { registerSuite } from '../../hosts/support/register-suite.js';
import { program } from '../../support/programs.js';

registerSuite(program('node'));
