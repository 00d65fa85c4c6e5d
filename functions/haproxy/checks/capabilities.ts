import { runChecker } from '../../../shared/dry-run/checker.ts';
import { Unavailable } from '../../../shared/errors/unavailable.ts';

/** What templates know of the HAProxy that judges them. */
export interface Capabilities {
  readonly version: string;
  readonly major: number;
  readonly minor: number;
  /** The feature list of `haproxy -vv`, in lower case: `openssl`, `quic`, `promex` and so on. */
  readonly features: Readonly<Record<string, boolean>>;
}

/** The binary cannot change while the process lives. */
let known: Capabilities | undefined;

export async function readCapabilities(signal: AbortSignal): Promise<Capabilities> {
  known ??= parse(
    (await runChecker({ program: 'haproxy', args: ['-vv'], files: new Map(), signal })).output,
  );
  return known;
}

function parse(output: string): Capabilities {
  const [, version, major, minor] = /HA-?Proxy version ((\d+)\.(\d+)(?:\.\d+)?)/.exec(output) ?? [];
  if (!version) {
    throw new Unavailable('haproxy does not start; build its layer again', { cause: output });
  }
  const listed = /^Feature list : (.*)/m.exec(output)?.[1]?.split(' ') ?? [];
  const features = listed.map((entry) => [entry.slice(1).toLowerCase(), entry.startsWith('+')]);
  return {
    version,
    major: Number(major),
    minor: Number(minor),
    features: Object.fromEntries(features),
  };
}
