import { readFileSync } from 'node:fs';

/** Linux reports CPU time in hundredths of a second. */
const TICK_MS = 10;

/** User and system time, of every thread. */
function cpuMsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
}

/** The CPU time that each part has used so far. Behind a gateway, its children do the judging. */
export function cpuMsSoFar(apiServerPid, { server, isGateway }) {
  const judges = isGateway ? childrenOf(server.pid) : server ? [server.pid] : [];
  return {
    apiServer: cpuMsOf(apiServerPid),
    gateway: isGateway ? cpuMsOf(server.pid) : 0,
    policies: judges.reduce((sum, pid) => sum + cpuMsOf(pid), 0),
  };
}
