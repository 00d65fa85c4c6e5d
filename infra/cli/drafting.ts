import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { describeError } from '../../shared/errors/describe.ts';
import { readConfigFile } from '../config/config-file.ts';
import type { Deployment } from '../config/deployment.ts';
import { loadDeployment } from '../config/load.ts';
import { withExemptions } from '../exemptions/config-text.ts';
import { Violators } from '../exemptions/violators.ts';
import { visible } from '../report/escape.ts';
import { type AuditScope, counted, type ReportEntry, type Summary } from '../report/format.ts';
import type { JudgingOptions } from './judging.ts';
import { tell } from './terminal.ts';

export interface DraftOptions extends JudgingOptions {
  /** In milliseconds. */
  readonly expiresIn: number;
}

/** Watches an audit, and then writes to `file` the config that was judged by, with exemptions. */
export function exemptionDrafter(
  file: string,
  deployment: Deployment,
  scope: AuditScope,
  options: DraftOptions,
) {
  const { config, against, expiresIn } = options;
  const source = against ?? config;
  if (existsSync(file) && [config, source].some((one) => realpathSync(one) === realpathSync(file)))
    throw new Error(`--draft-exemptions would overwrite ${file}; name a new file beside it`);
  if (existsSync(file) && statSync(file).isDirectory())
    throw new Error(`${file} is a folder; name a file beside ${source}`);
  if (!existsSync(dirname(resolve(file))))
    throw new Error(`there is no folder ${dirname(file)}; name a file beside ${source}`);
  const { text } = readConfigFile(source);
  const violators = new Violators(deployment);
  const dateOf = (time: number) => new Date(time).toISOString().slice(0, 10);

  return {
    async *watching(entries: AsyncIterable<ReportEntry>): AsyncGenerator<ReportEntry> {
      for await (const entry of entries) {
        if ('results' in entry)
          violators.add(entry, entry.cluster ?? scope.clusters[0]?.name ?? '');
        yield entry;
      }
    },
    write({ problems, unjudged }: Summary): void {
      const expires = dateOf(scope.time.getTime() + expiresIn);
      const reason = `In violation at the audit of ${dateOf(scope.time.getTime())}`;
      const byEntry = violators.exemptions({ reason, expires });
      writeFileSync(file, withExemptions(text, byEntry));
      const added = counted([...byEntry.values()].flat().length, 'new exemption');
      tell(`wrote ${file}: ${source} with ${added}, until ${expires}`);
      for (const object of violators.leftOut)
        tell(
          visible(
            `warning: no exemption for ${object}, since a name that ends in * would cover others`,
          ),
        );
      if (problems.length + unjudged.objects > 0)
        tell('warning: the draft has no exemptions for what could not be judged');
      try {
        loadDeployment(file);
      } catch (error) {
        const advice = `its paths are those of ${source}, so keep it in the same folder`;
        const isMoved = dirname(resolve(file)) !== deployment.baseDir;
        throw new Error(
          `the draft does not load${isMoved ? `; ${advice}` : ''}\n${describeError(error)}`,
        );
      }
    },
  };
}
