// Serves a config's artifacts until it is killed, and prints the first cluster's webhooks. In a
// process of its own, the gateway shares no thread with the clients, and its CPU can be told apart.
import { loadDeployment } from '../../../infra/config/load.ts';
import { startLocalStack } from '../../../infra/local/local-stack.ts';

const [file, stateDir] = process.argv.slice(2);
const stack = await startLocalStack(loadDeployment(file), { stateDir, onLog() {} });
console.log(JSON.stringify(stack.release().configurations));
