import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** Names the folder in which a run's files, and the commands that they start, share what they build. */
export default function setup(project) {
  const dir = join(project.getProvidedContext().scratch, 'builds');
  const empty = () => {
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir);
  };
  empty();
  // In watch mode, a source has changed.
  project.onTestsRerun(empty);
  process.env.GATEHOUSE_TEST_BUILDS = dir;
}
