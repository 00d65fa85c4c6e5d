import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { checkSources } from '../../infra/check/check.ts';
import { simulatorOf } from '../../infra/check/simulator.ts';
import { loadDeployment } from '../../infra/config/load.ts';
import { FORMATS, writeReport } from '../../infra/report/write.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { configFile } from './files.ts';

/** The policies of a config, as its first cluster has them. */
export function simulatorFor(config, files) {
  const deployment = loadDeployment(configFile(config, files));
  return simulatorOf(deployment, deployment.clusters[0]);
}

/** `check` in this process, on text or a list of objects. It gives the report as text. */
export async function reportOn(
  input,
  simulators,
  { output = 'json', file = 'in.yaml', ...rest } = {},
) {
  const { found = false, verbose = false, warnings = [], ...options } = rest;
  const source = { file, found, text: typeof input === 'string' ? input : toYaml(input) };
  const compares = simulators.length > 1;
  const format = FORMATS[output]({ command: 'check', subject: file, compares, verbose, warnings });
  const stream = new PassThrough();
  const written = text(stream);
  await writeReport(checkSources([source], { simulators, ...options }), format, stream);
  stream.end();
  return written;
}

/** The JSON report, parsed. */
export async function checked(input, simulator, options) {
  return JSON.parse(await reportOn(input, [simulator].flat(), options));
}
