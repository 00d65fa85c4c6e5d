// The CDK app of the rehearsal: it runs the app of cdk.json, then bridges the templates.
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BRIDGES } from './bridges.ts';

const { CDK_OUTDIR: outDir, REHEARSAL_FRONT_URLS: frontUrls } = process.env;
const { AWS_ENDPOINT_URL: servicesUrl, AWS_CA_BUNDLE: servicesCaFile } = process.env;
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

execSync(readJson('cdk.json').app, { stdio: 'inherit' });

for (const name of readdirSync(outDir).filter((file) => file.endsWith('.template.json'))) {
  const file = join(outDir, name);
  const template = readJson(file);
  const frontUrl = JSON.parse(frontUrls)[name.replace('.template.json', '')];
  for (const { apply } of BRIDGES) apply?.(template, { frontUrl, servicesUrl, servicesCaFile });
  writeFileSync(file, JSON.stringify(template));
}
