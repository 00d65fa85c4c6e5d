// Reads the error that the API server gives when a failing Gatehouse webhook blocks a command's write.
import { isClusterError } from '../../shared/cluster/api.ts';

/** The server's reason, if it could not call a webhook whose name ends in `suffix`. */
export function failedCallIn(error: unknown, suffix: string): string | undefined {
  const words = isClusterError(error) ? String(error.cause) : '';
  const [, name, reason = ''] = /failed calling webhook "([^"]+)": (.*)/s.exec(words) ?? [];
  return name?.endsWith(suffix) ? reason : undefined;
}
