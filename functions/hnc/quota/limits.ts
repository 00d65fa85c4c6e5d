import { isQualifiedName, parseQuantity } from '../../../shared/index.ts';
import type { Amounts, Quota } from '../api/kinds.ts';

const COUNTED = [
  ...['pods', 'services', 'services.nodeports', 'services.loadbalancers', 'secrets', 'configmaps'],
  ...['persistentvolumeclaims', 'replicationcontrollers', 'resourcequotas'],
];
const MEASURED =
  /^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)|requests\.storage|(requests\.)?hugepages-.*)$/;

/** Quantities are held in billionths. */
const UNIT = 10n ** 9n;
/** The API server checks a limit in thousandths, in 64 bits. */
const LARGEST = 9n * 10n ** 15n * UNIT;

/** Keeps a namespace's ResourceQuota small enough to store, whatever its tenants ask for. */
export const MOST_LIMITS = 200;

/** Begins a denial. The job knows by it that a copy was refused for the tenant's own reasons. */
export const OVER_QUOTA = 'exceeded hierarchical quota';

export interface Limit {
  readonly amount: bigint;
  /** It was written with a suffix such as `Gi`. */
  readonly binary: boolean;
}

/** Why Kubernetes would refuse this entry in a ResourceQuota, and with it all the others. */
export function faultOfLimit(resource: string, value: Amounts[string]): string | undefined {
  const known = resource.includes('/') || COUNTED.includes(resource) || MEASURED.test(resource);
  if (!known || !isQualifiedName(resource)) {
    return 'is not something that a quota can limit; use a name such as pods, requests.cpu or count/jobs.batch';
  }
  const amount = parseQuantity(value);
  const found = `is ${JSON.stringify(String(value))}`;
  if (amount === undefined || amount < 0n || amount > LARGEST) {
    return `${found}; use a quantity from 0 to 9P, such as 10, 500m or 2Gi`;
  }
  return isWhole(resource) && amount % UNIT !== 0n ? `${found}; use a whole number` : undefined;
}

function isWhole(resource: string): boolean {
  const extended = resource.includes('/') && !/kubernetes\.io\/|^requests\./.test(resource);
  return extended || COUNTED.includes(resource);
}

/** Those that can take effect, by resource. */
export function limitsOf({ spec }: Quota): Map<string, Limit> {
  const sound = Object.entries(spec?.hard ?? {}).filter((entry) => !faultOfLimit(...entry));
  return new Map(
    sound.map(([resource, value]) => [
      resource,
      { amount: parseQuantity(value) ?? 0n, binary: String(value).endsWith('i') },
    ]),
  );
}

/** With the largest suffix that leaves a whole number, as Kubernetes writes it. */
export function formatAmount(amount: bigint, { binary }: Pick<Limit, 'binary'>): string {
  if (amount === 0n) return '0';
  const inBytes = binary && amount % UNIT === 0n;
  const [base, suffixes] = inBytes
    ? [1024n, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']]
    : [1000n, ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E']];
  let digits = inBytes ? amount / UNIT : amount;
  let power = 0;
  for (; digits % base === 0n && power < suffixes.length - 1; power++) digits /= base;
  return `${digits}${suffixes[power]}`;
}
