import { registerSuite } from '../support/register-suite.js';

registerSuite(process.execPath);
