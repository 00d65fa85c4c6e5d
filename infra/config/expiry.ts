import type { BoundPolicy } from '../../shared/policy/bind.ts';
import { type Exemption, expiryOf } from '../../shared/policy/exemptions.ts';

const NOTICE_MS = 14 * 86_400_000;

type Expiring = Pick<Exemption, 'reason' | 'expires' | 'clusters'>;

interface WithExemptions {
  readonly name: string;
  readonly exemptions: readonly Expiring[];
}

/** Those of the config, and those that the policy takes in its params. */
export function exemptionsOf({ exemptions, declaration }: BoundPolicy): Expiring[] {
  const all: Expiring[] = [...exemptions, ...(declaration.ownExemptions ?? [])];
  return all.map(({ reason, expires, clusters }) => ({ reason, expires, clusters }));
}

/** One line for each exemption that has expired, or will within two weeks. */
export function expiryWarnings(functions: readonly WithExemptions[]): string[] {
  const now = Date.now();
  // An exemption at the top of the config is one exemption, although every function holds it.
  const due = new Map<string, { exemption: Expiring; names: Set<string> }>();
  for (const { name, exemptions } of functions) {
    for (const exemption of exemptions.filter((each) => expiryOf(each) - now <= NOTICE_MS)) {
      const key = `${exemption.expires} ${exemption.reason}`;
      due.set(key, { exemption, names: new Set(due.get(key)?.names).add(name) });
    }
  }
  return [...due.values()].map(({ exemption, names }) => {
    const subject = `the exemption ${JSON.stringify(exemption.reason)} from ${[...names].join(', ')}`;
    return expiryOf(exemption) <= now
      ? `${subject} expired on ${exemption.expires}; remove or extend it`
      : `${subject} expires on ${exemption.expires}; fix what it covers, or extend it`;
  });
}
