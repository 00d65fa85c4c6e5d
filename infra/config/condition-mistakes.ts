import { CompileError } from '../../shared/cel/index.ts';
import { compileCondition } from '../../shared/simulator/conditions.ts';
import { type Mistake, recordIn } from '../yaml/mistakes.ts';

/** Match conditions that do not compile, which an API server would refuse only at the install. */
export function mistakesOfConditions(raw: Record<string, unknown>): Mistake[] {
  return Object.entries(recordIn(raw.functions)).flatMap(([entry, config]) => {
    const { matchConditions } = recordIn(config);
    return (Array.isArray(matchConditions) ? matchConditions : []).flatMap((condition, at) => {
      const { expression } = recordIn(condition);
      try {
        if (typeof expression === 'string') compileCondition(expression);
        return [];
      } catch (error) {
        if (!(error instanceof CompileError)) throw error;
        const path = ['functions', entry, 'matchConditions', at, 'expression'];
        return { path, offset: error.offset, message: error.message };
      }
    });
  });
}
