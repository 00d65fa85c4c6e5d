import { Tally } from '../../shared/simulator/tally.ts';
import type { Heading, Summary } from './format.ts';

/** How far the audit of one cluster got. */
export interface Standing {
  readonly name: string;
  readonly state: 'judged' | 'partly judged' | 'not judged';
  readonly tally: Tally;
  readonly policies: readonly string[];
}

export function standingsOf({ byCluster, problems }: Summary, { scope }: Heading): Standing[] {
  const { clusters = [] } = scope ?? {};
  // The entries of an audit of one cluster do not name it.
  const unnamed = clusters.length === 1 ? byCluster.get(undefined) : undefined;
  return clusters.map(({ name, policies }) => {
    const tally = byCluster.get(name) ?? unnamed ?? new Tally();
    const hasProblems = problems.some(({ cluster = name }) => cluster === name);
    const incomplete = tally.objects > 0 ? 'partly judged' : 'not judged';
    return { name, policies, tally, state: hasProblems ? incomplete : 'judged' };
  });
}
