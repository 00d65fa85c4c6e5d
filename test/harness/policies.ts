/** Sources of users' policies that several suites deploy. */
export const policies = {
  'frozen.ts': `
    import { ConfigMap, defineValidator, Pod } from 'gatehouse';
    export default defineValidator({
      on: [Pod],
      access: [{ resource: ConfigMap, verbs: ['get'] }],
      async validate({ cluster, namespace, deny }) {
        if (await cluster.get(ConfigMap, { namespace, name: 'frozen' })) deny('', 'the namespace is frozen');
      },
    });`,
  'census.ts': `
    import { defineJob, Pod } from 'gatehouse';
    export default defineJob({
      everyMinutes: 10,
      access: [{ resource: Pod, verbs: ['list'] }],
      run: async ({ cluster, log }) => log('pods', { count: (await cluster.list(Pod)).length }),
    });`,
  'greeter.ts': `
    import { ConfigMap, defineJob, Namespace } from 'gatehouse';
    export default defineJob({
      everyMinutes: 60,
      wakeOn: [{ on: [Namespace], operations: ['CREATE'] }, { on: [ConfigMap] }],
      access: [
        { resource: Namespace, verbs: ['get'] },
        { resource: ConfigMap, verbs: ['create'] },
      ],
      async run({ cluster, changes = [] }) {
        for (const { name } of changes.filter(({ kind }) => kind === 'Namespace'))
          await cluster.create(ConfigMap, { metadata: { namespace: name, name: 'welcome' } });
      },
    });`,
};
