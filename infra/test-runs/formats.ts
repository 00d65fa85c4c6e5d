import { gatekeeperSuites } from '../suites/gatekeeper/index.ts';
import { kyvernoTests } from '../suites/kyverno/index.ts';
import type { SuiteFormat } from '../suites/suite.ts';

export const FORMATS: readonly SuiteFormat[] = [gatekeeperSuites, kyvernoTests];
