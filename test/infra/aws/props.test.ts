import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { configSchema } from '../../../infra/config/schema.ts';
import { packagePath } from '../../../infra/package-root.ts';

const read = (file) => readFileSync(packagePath(file), 'utf8');

/** Each interface's props, with the comment that an editor shows. */
const interfaces = new Map(
  [
    ...['props', 'entry-props', 'stack-props', 'metrics']
      .map((name) => read(`infra/aws/${name}.ts`))
      .join('')
      .matchAll(/^export interface (\w+)[^{]*\{\n(.*?)^\}/gms),
  ].map(([, name, body]) => [
    name,
    [...body.matchAll(/(.*?)^ {2}(?:readonly )?(\w+)(\?)?: (.*?);$/gms)].map(
      ([, comment, key, optional, type]) => ({ comment, key, optional, type }),
    ),
  ]),
);

/** Props that `gatehouse.yaml` cannot have. */
const ONLY_IN_CODE = [
  'baseDir',
  'stack',
  'alarmTopic',
  'vpcSubnets',
  'securityGroups',
  'domain.certificate',
  'domain.ownershipCertificate',
  'functions.environment',
  'clusters.access.eksKey',
];

function documented(name, prefix = '') {
  return interfaces.get(name).flatMap(({ key, type, comment }) => {
    const inner = type.match(/\w+Props/)?.[0];
    const literal = /@default (?!- )(.*)/.exec(comment)?.[1];
    return [
      [`${prefix}${key}`, literal && JSON.parse(literal)],
      ...(inner ? documented(inner, `${prefix}${key}.`) : []),
    ];
  });
}

function inSchema(node, prefix = '') {
  const inner = [node.additionalProperties, node.items, ...(node.anyOf ?? [])].filter(Boolean);
  return [
    ...Object.entries(node.properties ?? {}).flatMap(([key, child]) => [
      [`${prefix}${key}`, child.default],
      ...inSchema(child, `${prefix}${key}.`),
    ]),
    ...inner.flatMap((child) => inSchema(child, prefix)),
  ];
}

const props = new Map(documented('GatehouseConfigProps'));
const schema = new Map(
  inSchema(z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' })),
);

test("the props are the config's keys, and a few that take constructs", () => {
  const expected = new Set([...schema.keys(), ...ONLY_IN_CODE]);
  expect([...props.keys()].sort()).toEqual([...expected].sort());
});

test("a prop's documented default is the schema's", () => {
  const inWords = ['clusters', 'clusters.access', 'stacks'];
  const defaults = [...schema].filter(
    ([key, value]) => value !== undefined && !inWords.includes(key),
  );
  expect(defaults.length).toBeGreaterThan(8);
  expect(defaults.map(([key]) => [key, props.get(key)])).toEqual(defaults);
});

test('every prop has a comment, and every optional one a default', () => {
  const lacking = [...interfaces].flatMap(([name, members]) =>
    members
      .filter(
        ({ comment, optional }) =>
          !comment.includes('/**') || (optional && !comment.includes('@default')),
      )
      .map(({ key }) => `${name}.${key}`),
  );
  expect(lacking).toEqual([]);
});

test('every export of gatehouse/cdk has a doc comment', () => {
  const index = 'infra/aws/index.ts';
  const lacking = [...read(index).matchAll(/\{([^}]*)\} from '(.*)'/g)].flatMap(([, names, file]) =>
    names
      .match(/\w+/g)
      .filter(
        (name) =>
          !new RegExp(`\\*/\\nexport \\w+ ${name}\\b`).test(read(join(dirname(index), file))),
      ),
  );
  expect(lacking).toEqual([]);
});
