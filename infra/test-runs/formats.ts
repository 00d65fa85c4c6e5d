import type { SuiteFormat } from '../suites/suite.ts';

export const FORMATS: readonly SuiteFormat[] = [];
