import { Token } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { isRecord } from '../../shared/json/values.ts';
import { type Mistake, recordIn } from '../yaml/mistakes.ts';
import type { Path } from '../yaml/read.ts';

/** The keys of an entry that go only into its Lambda's resources. */
export const SIZE_KEYS = ['memoryMb', 'reservedConcurrency', 'provisionedConcurrency'] as const;

const ARN = 'arn:known-at-deploy-time';
const ID = 'known-at-deploy-time';

/** Each key that goes only into the template, and a valid value to check the config with. */
const STAND_INS = new Map<string, unknown>([
  ['logRetentionDays', 1],
  ['throttle.ratePerSecond', 1],
  ['throttle.burst', 1],
  ['vpc.subnetIds', [ID]],
  ['vpc.subnetIds.*', ID],
  ['vpc.securityGroupIds', [ID]],
  ['vpc.securityGroupIds.*', ID],
  ['domain.certificateArn', ARN],
  ['domain.ownershipCertificateArn', ARN],
  ['alarmTopicArn', ARN],
  ...SIZE_KEYS.map((key) => [`functions.*.${key}`, undefined] as const),
]);

const NEEDED_AT_SYNTH = 'is known only at deploy time, but is needed at synthesis';

/**
 * A copy of the config that can be checked and built, with a stand-in for each token that only the
 * template needs. Any other token is a mistake: an artifact would hold its meaningless text.
 */
export function withStandIns(config: Record<string, unknown>) {
  const mistakes: Mistake[] = [];
  const eksStandIns = new Map<unknown, string>();

  function replace(token: unknown, path: Path): unknown {
    const pattern = patternOf(path);
    if (pattern === 'clusters.*.access.eks' && typeof token === 'string') {
      // Two entries for one cluster get one stand-in, so that the config's checks still see that.
      if (!eksStandIns.has(token)) eksStandIns.set(token, `${ID}-${String(path[1])}`);
      return eksStandIns.get(token);
    }
    const problem = STAND_INS.has(pattern) ? bundleProblem(config, path) : bakedProblem(path);
    if (!problem) return STAND_INS.get(pattern);
    mistakes.push({ path, message: `${NEEDED_AT_SYNTH}${problem}` });
    return token;
  }

  function copy(value: unknown, path: Path): unknown {
    if (isKnownAtDeployTime(value)) return replace(value, path);
    if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index]));
    if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
    for (const key of Object.keys(value).filter(isKnownAtDeployTime))
      mistakes.push({ path: [...path, key], message: `this key ${NEEDED_AT_SYNTH}` });
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, copy(child, [...path, key])]),
    );
  }

  return { plannable: copy(config, []), mistakes };
}

function isKnownAtDeployTime(value: unknown): boolean {
  if (typeof value !== 'string') return Token.isUnresolved(value) || Construct.isConstruct(value);
  // CDK sees a list token only in a list of one, and `[...list, 'more']` has left it in a longer one.
  // Nor does it see a number token that was written into a string.
  const numbers = value.match(/-\d\.\d+e\+\d+/g)?.map(Number) ?? [];
  return [value, [value], ...numbers].some((form) => Token.isUnresolved(form));
}

/** The path with `*` for each index, and for each name that the user chooses. */
function patternOf(path: Path): string {
  const isNamed = path[0] === 'functions' || path[0] === 'clusters';
  return path
    .map((key, depth) => (typeof key === 'number' || (isNamed && depth === 1) ? '*' : key))
    .join('.');
}

function bakedProblem([section, , key]: Path): string {
  return section === 'functions' && key === 'params'
    ? ", to be baked into the artifact; pass it in the entry's environment, and read process.env"
    : ', to be baked into an artifact or a manifest; give a literal value';
}

function bundleProblem(config: Record<string, unknown>, [section, entry]: Path) {
  if (section !== 'functions') return undefined;
  const { bundle } = recordIn(recordIn(config.functions)[String(entry)]);
  return bundle ? ", to work out its bundle's size; give a number" : undefined;
}
