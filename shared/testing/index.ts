export { type ClusterStandIns, clusterOf } from './stand-ins.ts';
export { type PolicyTester, type TestOptions, type TestResult, testPolicy } from './test-policy.ts';
