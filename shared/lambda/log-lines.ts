import type { PolicyDecision } from './answer.ts';

/**
 * The decisions that are logged. A line for each of a folder's policies would cost more than judging
 * does, so only those that had something to say get one. If none had, the folder gets one.
 */
export function worthALine(decisions: readonly PolicyDecision[]): readonly PolicyDecision[] {
  if (!decisions.some(({ label }) => label)) return decisions;
  const logged = decisions.filter((decision) => !decision.label || hasEffect(decision));
  const heard = new Set(logged.map(({ label }) => label?.function));
  const quiet = new Map<string, PolicyDecision>();
  for (const decision of decisions) {
    const entry = decision.label?.function;
    if (!entry || heard.has(entry) || quiet.get(entry)?.verdict === 'allow') continue;
    quiet.set(entry, decision);
  }
  const summaries = [...quiet].map(([entry, { durationMs, reason, mode, ...decision }]) => ({
    ...decision,
    label: { function: entry },
  }));
  return [...logged, ...summaries];
}

function hasEffect({ verdict, patch, warnings }: PolicyDecision): boolean {
  return !(verdict === 'allow' || verdict === 'skip') || patch.length + warnings.length > 0;
}
