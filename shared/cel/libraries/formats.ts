// The named formats. Expressions see the complaints, so they are worded as the API server's are.
import { ownValue } from '../../json/values.ts';
import { func, type Library, method } from '../values/overload.ts';
import { parseTimestamp } from '../values/time.ts';
import { NONE, OpaqueType, Optional } from '../values/value.ts';
import { urlProblem } from './urls.ts';

type Complaints = (text: string) => string[];

const FORMAT = new OpaqueType<Complaints>('kubernetes.NamedFormat');

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const ENDS = 'must start and end with an alphanumeric character';
const LOWER = 'must consist of lower case alphanumeric characters';

const unless = (isMet: boolean, complaint: string) => (isMet ? [] : [complaint]);

function shape(pattern: string, rule: string, examples: readonly string[]): Complaints {
  const regex = new RegExp(`^${pattern}$`);
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  return (text) =>
    unless(regex.test(text), `${rule} (e.g. ${shown}regex used for validation is '${pattern}')`);
}

function atMost(length: number, complaints: Complaints): Complaints {
  return (text) => [
    ...unless(Buffer.byteLength(text) <= length, `must be no more than ${length} characters`),
    ...complaints(text),
  ];
}

const labelShape = shape(LABEL, `a lowercase RFC 1123 label ${LOWER} or '-', and ${ENDS}`, [
  'my-name',
  '123-abc',
]);
const subdomainShape = shape(
  `${LABEL}(\\.${LABEL})*`,
  `a lowercase RFC 1123 subdomain ${LOWER}, '-' or '.', and ${ENDS}`,
  ['example.com'],
);
const NAME_RULE = `consist of alphanumeric characters, '-', '_' or '.', and ${ENDS}`;
const nameShape = shape(NAME, `must ${NAME_RULE}`, ['MyName', 'my.name', '123-abc']);

const dns1123Subdomain = atMost(253, subdomainShape);
const dns1123Label = atMost(63, (text) =>
  text.includes('.') && subdomainShape(text).length === 0
    ? ['must not contain dots']
    : labelShape(text),
);
const dns1035Label = atMost(
  63,
  shape(
    '[a-z]([-a-z0-9]*[a-z0-9])?',
    `a DNS-1035 label ${LOWER} or '-', start with an alphabetic character, and end with an alphanumeric character`,
    ['my-name', 'abc-123'],
  ),
);
const labelValue = atMost(
  63,
  shape(`(${NAME})?`, `a valid label must be an empty string or ${NAME_RULE}`, [
    'MyValue',
    'my_value',
    '12345',
  ]),
);

function qualifiedName(text: string): string[] {
  const [name = '', prefix, extra] = text.split('/', 3).reverse();
  if (extra !== undefined) {
    const prefixed = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
    return [`a qualified name ${nameShape('')} ${prefixed}`];
  }
  const filled = (part: string) => unless(part !== '', 'must be non-empty');
  const ofPrefix = prefix ? dns1123Subdomain(prefix) : filled(prefix ?? 'none');
  return [
    ...ofPrefix.map((complaint) => `prefix part ${complaint}`),
    ...[...filled(name), ...atMost(63, nameShape)(name)].map(
      (complaint) => `name part ${complaint}`,
    ),
  ];
}

/** A generated name's prefix may end in a dash. */
const asPrefix = (complaints: Complaints) => (text: string) =>
  complaints(text.replace(/.-$/s, 'a'));

const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i;
const isTime = (text: string) => parseTimestamp(text.toUpperCase()) !== undefined;

const FORMATS: Record<string, Complaints> = {
  dns1123Label,
  dns1123Subdomain,
  dns1035Label,
  dns1123LabelPrefix: asPrefix(dns1123Label),
  dns1123SubdomainPrefix: asPrefix(dns1123Subdomain),
  dns1035LabelPrefix: asPrefix(dns1035Label),
  qualifiedName,
  labelValue,
  uri: (text) => [urlProblem(text) ?? []].flat(),
  uuid: (text) => unless(UUID.test(text), 'does not match the UUID format'),
  byte: (text) =>
    unless(text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text), 'invalid base64'),
  date: (text) => unless(isTime(`${text}T00:00:00Z`), 'invalid date'),
  datetime: (text) => unless(isTime(text), 'invalid datetime'),
};

export const formats: Library = [
  ...Object.entries(FORMATS).map(([name, format]) =>
    func(`format.${name}`, [], FORMAT, () => FORMAT.of(format)),
  ),
  func('format.named', ['string'], `optional_type(${FORMAT.name})`, ([name]) => {
    const format = ownValue(FORMATS, name);
    return format ? new Optional(FORMAT.of(format)) : NONE;
  }),
  method('validate', [FORMAT, 'string'], 'optional_type(list(string))', ([format, text]) => {
    const complaints = format.value(text);
    return complaints.length > 0 ? new Optional(complaints) : NONE;
  }),
];
