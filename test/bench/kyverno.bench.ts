// What a folder of ClusterPolicies costs. KYVERNO_POLICIES names other folders, separated as in PATH.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { buildDeployment } from '../../infra/artifacts/build.ts';
import { compile } from '../../infra/compiler/compile.ts';
import { loadDeployment } from '../../infra/config/load.ts';
import { readDocuments } from '../../infra/loaders/documents.ts';
import { localFunction } from '../../infra/local/environment.ts';
import { startSecretStore } from '../../infra/local/secret-store.ts';
import { newToken } from '../../infra/operate/tokens.ts';
import { packagePath } from '../../infra/package-root.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { REVIEWS } from './kyverno/reviews.ts';
import { median, rounded } from './statistics.ts';

const MOST_OVER_BUILT_IN = 5;
const MOST_GROWTH = 12;
const OWN_COPIES = 32;
const WARM_UP_REVIEWS = 4000;
const REVIEWS_IN_A_TURN = 300;
const ROUNDS = 41;
const LOADING_ROUNDS = 3;

const folders = process.env.KYVERNO_POLICIES?.split(delimiter);
const written = readDocuments(folders ?? [packagePath('test/bench/kyverno/policies.yaml')])
  .map(({ object }) => object)
  .filter(
    ({ kind, spec }) => kind === 'ClusterPolicy' && !spec.rules.some((rule) => rule.generate),
  );

/** A config whose folder has this many policies, each in a file, taken in turn from those written. */
function configOf(count, functions) {
  const files = Array.from({ length: count }, (_, at) => {
    const policy = written[at % written.length];
    const metadata = { ...policy.metadata, name: `${policy.metadata.name}-${at}` };
    return [`policies/${at}.yaml`, { ...policy, metadata }];
  });
  // With one failure policy they share a webhook, so one call runs them all.
  const folder = { use: './policies', failurePolicy: 'Ignore' };
  return configFile({ functions: { folder, ...functions } }, Object.fromEntries(files));
}

/** Runs an artifact in a process of its own, with its log discarded. */
function launch(built, store, token) {
  const { code } = compile({ entryPoints: [packagePath('test/bench/kyverno/caller.ts')] });
  const { dir, env } = localFunction(built, store.url);
  const child = fork(join(folderWith({ 'caller.cjs': code }), 'caller.cjs'), {
    env: { ...env, ARTIFACT: join(dir, 'index.mjs') },
    execArgv: [],
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill());
  return async (review, times) => {
    const event = {
      rawPath: `/${built.name}/default/${token}`,
      headers: { 'content-type': 'application/json' },
      requestContext: { domainName: 'localhost', http: { method: 'POST' } },
      body: JSON.stringify(review),
    };
    child.send({ event, times });
    const [{ microseconds, answer }] = await once(child, 'message');
    return { microseconds, response: JSON.parse(answer).response };
  };
}

test('the validators of a folder, beside the built-in pod-security', async () => {
  const count = folders ? written.length : OWN_COPIES;
  const config = configOf(count, { 'pod-security': { params: { level: 'restricted' } } });
  const built = buildDeployment(loadDeployment(config), folderWith());
  const token = newToken();
  const store = await startSecretStore(async () => ({ token }));
  onTestFinished(() => store.close());
  const sides = ['pod-security', 'folder-validator'].map((wanted) =>
    launch(
      built.find(({ name }) => name === wanted),
      store,
      token,
    ),
  );
  for (const { review } of REVIEWS) for (const call of sides) await call(review, WARM_UP_REVIEWS);
  for (const { name, review, allowed } of REVIEWS) {
    const turns = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, call] of sides.entries()) {
        const { microseconds, response } = await call(review, REVIEWS_IN_A_TURN);
        expect(response.allowed).toBe(allowed);
        expect(JSON.stringify(response)).not.toContain('could not');
        turns[side].push(microseconds);
      }
    }
    const [builtIn, folder] = turns.map(median);
    // Round by round, since the machine's speed drifts between rounds.
    const ratio = median(turns[1].map((spent, round) => spent / turns[0][round]));
    console.log(
      `${name}: ${rounded(builtIn)} µs built in, ${rounded(folder)} µs for ${count} policies (×${rounded(ratio)})`,
    );
    // The limit is for the public `pod-security` and `best-practices`. Our own are only reported.
    if (folders) expect.soft(ratio, name).toBeLessThanOrEqual(MOST_OVER_BUILT_IN);
  }
});

test('loading 40 policies and 400', () => {
  const configs = [40, 400].map((count) => ({ config: configOf(count), times: 400 / count }));
  // The small folder is loaded ten times, so that both sides pay for collecting their garbage.
  const cpuMs = ({ config, times }) => {
    const before = process.cpuUsage();
    for (let done = 0; done < times; done++) loadDeployment(config);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000 / times;
  };
  // The first round warms the code up, which would otherwise make the small folder look slow.
  const rounds = Array.from({ length: LOADING_ROUNDS + 1 }, () => configs.map(cpuMs)).slice(1);
  const [few, many] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  console.log(`40 → 400 policies: ${rounded(few)} → ${rounded(many)} ms (×${rounded(many / few)})`);
  expect(many / few).toBeLessThanOrEqual(MOST_GROWTH);
});
