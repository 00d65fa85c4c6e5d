import { packagePath } from '../../infra/package-root.ts';
import { policies } from '../harness/policies.ts';

export const files = {
  ...policies,
  'moody.ts': `
    import { defineValidator, Pod } from 'gatehouse';
    export default defineValidator({
      on: [Pod],
      async validate({ name, deny }) {
        if (name.startsWith('throw')) throw new Error('boom');
        while (name.startsWith('spin'));
        if (name.startsWith('hang')) await new Promise(() => {});
        // It outlives its review, and objects in the middle of a later one.
        if (name.startsWith('late')) await new Promise((wake) => setTimeout(wake, 1100));
        if (!name.startsWith('kuku')) deny('metadata.name', \`is "\${name}"\`);
      },
    });`,
  'copy-team.ts': `
    import { defineMutator, Pod } from 'gatehouse';
    export default defineMutator({
      on: [Pod],
      mutate({ object: { metadata } }) {
        metadata.annotations = { 'example.com/owner': \`\${metadata.labels.team}/\${metadata.name}\` };
      },
    });`,
};

const teamLabel = { labels: { team: 'platform' } };
const entries = {
  'pod-naming': { params: { pattern: 'kuku' } },
  'default-labels': { params: teamLabel },
  frozen: { use: './frozen.ts' },
  strict: { use: './moody.ts' },
  lenient: { use: './moody.ts', failurePolicy: 'Ignore' },

  // Whatever befalls one of these validators, the other two still owe their verdicts.
  'pods-moody': { bundle: 'pods', use: './moody.ts' },
  'pods-frozen': { bundle: 'pods', use: './frozen.ts' },
  'pods-images': {
    bundle: 'pods',
    use: 'allowed-images',
    params: { registries: ['ghcr.io/acme'] },
  },
  // The second reads the label that the first adds.
  'pods-team': { bundle: 'pods', use: 'default-labels', params: teamLabel },
  'pods-owner': { bundle: 'pods', use: './copy-team.ts' },

  rego: { use: packagePath('test/soak/gatekeeper') },
  kyverno: { use: packagePath('test/soak/kyverno') },
};

export const functions = Object.fromEntries(
  Object.entries(entries).map(([name, entry]) => [name, { timeoutSeconds: 2, ...entry }]),
);
