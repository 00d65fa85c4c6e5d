// `npm run schema`: writes the files that are generated from the config's and built-ins' schemas.
import { writeFileSync } from 'node:fs';
import { configJsonSchema } from '../config/json-schema.ts';
import { packagePath } from '../package-root.ts';
import { policyReference } from './page.ts';

writeFileSync(
  packagePath('gatehouse.schema.json'),
  `${JSON.stringify(configJsonSchema(), null, 2)}\n`,
);
writeFileSync(packagePath('docs/reference/policies.md'), policyReference());
