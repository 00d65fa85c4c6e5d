export { admitChange, type DryRun } from './admit.ts';
export { type CheckerResult, type CheckerRun, runChecker } from './checker.ts';
export type { Budget, Files, Problem, Rendering } from './model/program.ts';
export type { Store, Stores } from './model/store.ts';
export { compileTemplates, type TemplateSources } from './templates/compile.ts';
export { accessFor, type Watch, type Watches } from './watch.ts';
