import { kyvernoTests } from '../suites/kyverno/index.ts';
import type { SuiteFormat } from '../suites/suite.ts';

export const FORMATS: readonly SuiteFormat[] = [kyvernoTests];
