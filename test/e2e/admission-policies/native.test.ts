import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { toYaml } from '../../../infra/yaml/write.ts';
import { applied, boundPolicy, rule, WIDGETS } from '../../harness/admission-policies.ts';
import { startCluster } from '../../harness/cluster.ts';
import { namespace, pod } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { serve } from '../../harness/webhooks.ts';
import { describeSchemas, publishedSchemas } from '../../shared/merge/describe-schemas.ts';
import { mutating, mutatingWidgets, PARAMS, validating } from './generated.ts';

const FLAGS = [
  '--feature-gates=MutatingAdmissionPolicy=true',
  '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
];

function caseNumbered({ policy: { spec, binding }, objects }, number) {
  const label = { case: `c${number}` };
  const { resourceRules = [rule('pods')] } = spec.matchConstraints ?? {};
  const matchConstraints = { resourceRules, objectSelector: { matchLabels: label } };
  const documents = boundPolicy(label.case, { ...spec, matchConstraints }, binding);
  return objects.map((object) => ({
    documents: JSON.parse(JSON.stringify(documents)),
    object: {
      ...object,
      metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...label } },
    },
  }));
}

describeWith(['kubernetes'], 'admission policies, beside an API server that runs them', () => {
  let cluster;

  /** The cluster's client keeps no warnings. */
  async function send(method, path, body) {
    const headers = { authorization: 'Bearer token-admin', 'content-type': 'application/json' };
    const response = await new Promise((resolve, reject) => {
      request(`${cluster.server}${path}`, { method, headers, ca: cluster.ca }, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    });
    const warnings = (response.headersDistinct.warning ?? []).map((one) =>
      JSON.parse(one.slice(6)),
    );
    return { code: response.statusCode, body: await json(response), warnings };
  }

  function tryOut(object) {
    const [root, plural] = object.kind === 'Pod' ? ['api', 'pods'] : ['apis', 'widgets'];
    const path = `/${root}/${object.apiVersion}/namespaces/${object.metadata.namespace}/${plural}`;
    return send('POST', `${path}?dryRun=All`, object);
  }

  async function outcomesOf(trials) {
    const outcomes = [];
    for (const { object } of trials) outcomes.push(await tryOut(object));
    return outcomes;
  }

  const collectionOf = ({ apiVersion, kind }) =>
    `/apis/${apiVersion}/${kind.toLowerCase().replace(/y$/, 'ie')}s`;

  /** Installs the policies, and takes them out again. The server learns of the markers last. */
  async function nativeOutcomes(documents, trials) {
    const objectSelector = { matchLabels: { case: 'marker' } };
    const matchConstraints = { resourceRules: [rule('pods')], objectSelector };
    const mutations = [applied("Object{metadata: Object.metadata{labels: {'marked': 'yes'}}}")];
    const validations = [{ expression: 'false' }];
    const markers = [
      ...boundPolicy('marker', { matchConstraints, mutations }),
      ...boundPolicy('marker', { matchConstraints, validations }, { validationActions: ['Warn'] }),
    ];
    const markersAre = (wanted) =>
      vi.waitFor(async () => {
        const marked = pod({ name: 'marker', namespace: 'red', labels: { case: 'marker' } });
        const { body, warnings } = await tryOut(marked);
        expect([warnings.length > 0, 'marked' in body.metadata.labels]).toEqual([wanted, wanted]);
      }, 60_000);
    for (const document of [...documents, ...markers]) {
      const { code, body } = await send('POST', collectionOf(document), document);
      expect(code, body.message).toBe(201);
    }
    await markersAre(true);
    const outcomes = await outcomesOf(trials);
    for (const document of [...documents, ...markers]) {
      await send('DELETE', `${collectionOf(document)}/${document.metadata.name}`);
    }
    await markersAre(false);
    return outcomes;
  }

  /** What the requester learns, without what says who said it. */
  function essenceOf({ code, body, warnings }, { documents }) {
    const said =
      /^(?:Validation failed for .*? binding '\S+'|existing\/\S+): (.*?)(?: \(Pod \S+\))?$/;
    const warned = warnings.flatMap((warning) => said.exec(warning)?.[1] ?? []);
    if (code === 201) {
      const { labels, finalizers } = body.metadata;
      return { labels, finalizers, spec: body.spec, warned: [...new Set(warned)] };
    }
    // A patch that does not fit is refused in other words, and with another code.
    if (documents[0].spec.mutations) return { refused: true };
    // The server gives the first failure alone.
    const [{ message }] = body.details.causes;
    return { code, message: message.replace(/^(.* denied request|existing\/\S+): /, '') };
  }

  beforeAll(async () => {
    cluster = await startCluster({ flags: FLAGS });
    const namespaces = ['red', 'blue'].map((colour) => namespace(colour, { colour }));
    await cluster.apply([...namespaces, WIDGETS, ...PARAMS]);
  });
  afterAll(() => cluster?.stop());

  test('the table of merge schemas is that of the server', async ({ skip }) => {
    if ((await send('GET', '/version')).body.minor !== '34') skip('the table is that of 1.34');
    await expect(describeSchemas(await publishedSchemas(cluster))).toMatchFileSnapshot(
      '../../../shared/merge/built-in-schemas.ts',
    );
  });

  test('generated policies give the same verdicts, messages and objects', async () => {
    const cases = [
      ...fc.sample(validating, { numRuns: 70, unbiased: true }),
      ...fc.sample(mutating, { numRuns: 70, unbiased: true }),
      ...fc.sample(mutatingWidgets, { numRuns: 10, unbiased: true }),
    ].map(caseNumbered);
    const documents = cases.flatMap(([first]) => first.documents);
    const trials = cases.flat();
    const untouched = await outcomesOf(trials);
    const native = await nativeOutcomes(documents, trials);

    const stack = await serve(
      { functions: { existing: { use: './policies.yaml' } } },
      {
        cluster,
        files: { 'policies.yaml': toYaml([...documents, WIDGETS, ...PARAMS.slice(0, 2)]) },
      },
    );
    const ours = await outcomesOf(trials).finally(stack.close);

    const seen = { denied: 0, warned: 0, refused: 0, edited: 0, untouched: 0 };
    trials.forEach((trial, at) => {
      const [plain, wanted, found] = [untouched, native, ours].map((all) =>
        essenceOf(all[at], trial),
      );
      const told = [native[at].body.message, ours[at].body.message];
      expect.soft(found, JSON.stringify([trial, told])).toEqual(wanted);
      if (wanted.message) seen.denied++;
      else if (wanted.refused) seen.refused++;
      else if (wanted.warned.length > 0) seen.warned++;
      else seen[JSON.stringify(wanted) === JSON.stringify(plain) ? 'untouched' : 'edited']++;
    });
    expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(10);
  }, 600_000);
});
