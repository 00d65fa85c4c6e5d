import type { Transport } from '../cluster/transport.ts';
import type { Reach } from '../policy/ratchet.ts';
import type { Watchdog } from '../policy/watchdog.ts';
import { type ReadSecret, secretsManagerReader } from '../secrets/store.ts';
import { type WriteLine, writeToStdout } from '../telemetry/log.ts';
import type { judgeTogether } from './bundle.ts';

/** What a handler touches outside its process. */
export interface Services extends Pick<Reach, 'meetsConditions'> {
  readonly readSecret: ReadSecret;
  readonly write: WriteLine;
  /** By cluster name. Absent, with the code behind it, where nothing declares `access`. */
  readonly transportFor?: (cluster: string) => Transport;
  /** Absent where every policy is `bounded`. */
  readonly watchdog?: Watchdog;
  /** Absent, with the code behind it, from a function that is no bundle. */
  readonly judgeTogether?: typeof judgeTogether;
}

/** A named stack logs as a deployment of its own, so that its metrics and alarms are its own. */
export function lambdaServices(stack?: string): Services {
  const writeAsStack: WriteLine = (...lines) =>
    writeToStdout(...lines.map((line) => ({ ...line, deployment: stack })));
  return { readSecret: secretsManagerReader(), write: stack ? writeAsStack : writeToStdout };
}
