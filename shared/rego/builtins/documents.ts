// JSON and YAML as text.
import { fromJson, marshal } from '../values/json.ts';
import { parseValue } from '../values/text.ts';
import type { Value } from '../values/value.ts';
import {
  type Builtins,
  type Evaluation,
  noResult,
  object,
  parsed,
  succeeds,
  text,
} from './operands.ts';

const JSON_TOKEN = /"(?:[^"\\]+|\\.)*"|\[\]|\{\}|[[\]{},:]/g;
const INDENT_OPTIONS = new Map([
  ['pretty', 'boolean'],
  ['indent', 'string'],
  ['prefix', 'string'],
]);

function unmarshalJson(operand: Value): Value {
  const json = text(operand);
  parsed(() => JSON.parse(json));
  // Again, since `JSON.parse` rounds numbers.
  return parseValue(json);
}

function marshalWithOptions(value: Value, given: Value): string {
  const options = object(given);
  if (options.entries.some(([key, option]) => INDENT_OPTIONS.get(text(key)) !== typeof option))
    noResult();
  if (!(options.get('pretty') ?? options.entries.length > 0)) return marshal(value);
  const [prefix, indent] = [text(options.get('prefix') ?? ''), text(options.get('indent') ?? '\t')];
  let depth = 0;
  const newLine = () => `\n${prefix}${indent.repeat(depth)}`;
  const spaced = (token: string) => {
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (token.length > 1) return token;
    if (token === ':') return ': ';
    return ']}'.includes(token) ? newLine() + token : token + newLine();
  };
  return prefix + marshal(value).replace(JSON_TOKEN, spaced);
}

/** Go's dialect is YAML 1.1 without dates or sexagesimals. Only the first document counts. */
function unmarshalYaml({ library }: Evaluation, operand: Value): Value {
  const [yaml, source] = [library('yaml'), text(operand)];
  return parsed(() => {
    const [document] = yaml.parseAllDocuments(source, {
      version: '1.1',
      uniqueKeys: false,
      intAsBigInt: true,
      logLevel: 'silent',
      customTags: (tags) =>
        tags.filter(
          (tag) =>
            typeof tag === 'string' || (tag.format !== 'TIME' && !/:timestamp$/.test(tag.tag)),
        ),
    });
    if (document?.errors.length) noResult();
    const finite = (_: unknown, value: unknown) =>
      typeof value === 'number' && !Number.isFinite(value) ? noResult() : value;
    return fromJson(document?.toJS({ reviver: finite }));
  });
}

export const DOCUMENTS: Builtins = {
  'json.marshal': marshal,
  'json.marshal_with_options': marshalWithOptions,
  'json.unmarshal': unmarshalJson,
  'json.is_valid': (json) => succeeds(() => unmarshalJson(json)),
  'yaml.unmarshal'(source) {
    return unmarshalYaml(this, source);
  },
  'yaml.is_valid'(source) {
    return succeeds(() => unmarshalYaml(this, source));
  },
  'yaml.marshal'(value) {
    const yaml = this.library('yaml');
    const plain: unknown = yaml.parse(marshal(value), { intAsBigInt: true });
    // Go quotes what would read as another type in double quotes, and other text in single ones.
    const document = new yaml.Document(plain, { version: '1.1', sortMapEntries: true });
    yaml.visit(document, {
      Scalar(_, node) {
        const needsQuotes =
          typeof node.value === 'string' &&
          /: | #|^[ !"#%&'*,>@[\]`{|}]|^[-?] |[ :]$/.test(node.value);
        if (needsQuotes && !/\p{C}/u.test(String(node.value))) node.type = 'QUOTE_SINGLE';
      },
    });
    return document.toString({ indentSeq: false, lineWidth: 0, directives: false });
  },
};
