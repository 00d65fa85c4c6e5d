// Calls of built-ins in Rego's syntax, with operands that are mostly valid and sometimes not.
import fc from 'fast-check';

const among = (words) => fc.constantFrom(...(typeof words === 'string' ? words.split(' ') : words));
const joined = (part, maxLength = 5, separator = '') =>
  fc.array(part, { maxLength }).map((parts) => parts.join(separator));
const inTurn = (...parts) => fc.tuple(...parts).map((each) => each.join(''));
const quoted = (text) => text.map((each) => JSON.stringify(each));
const textOf = (words, maxLength?) => quoted(joined(among(words), maxLength));
const list = (item, most = 3) => joined(item, most, ', ').map((items) => `[${items}]`);
const set = (item) => joined(item, 4, ', ').map((items) => (items ? `{${items}}` : 'set()'));
const object = (key, value) =>
  fc
    .uniqueArray(fc.tuple(key, value), { maxLength: 4, selector: ([first]) => first })
    .map((entries) => `{${entries.map((entry) => entry.join(': ')).join(', ')}}`);
const whole = (min, max) => fc.integer({ min, max }).map(String);

const word = textOf([...'aab/.-é😀', '', ' '], 4);
const text = textOf([...'ab1 <&"\\\n\t\0\x7f`%+=é\u00a0\u2028😀\uffff']);
const key = quoted(among('a b c 0 1 a/b'));
const integer = fc.oneof(whole(-20, 300), among('9007199254740993 4294967296 -1000000'));
const fraction = fc.oneof(
  inTurn(whole(-99, 9999), among('.5 .25 .1 .07 .125 .333 .995')),
  among('1e21 1.5e-7 0.000125 2.0 1234567.5 100000.5'),
);
const number = fc.oneof(integer, fraction);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(whole(0, 3), key, among('null true false 1.5')),
    text,
    list(tie('value')),
    set(tie('value')),
    object(key, tie('value')),
  ),
}));
const words = fc.oneof(word, list(word), set(word));

const directive = inTurn(
  among(['%']),
  joined(among([...'-+# 0']), 2),
  among(['', '', '', '', '3', '12', '*', '[2]', '[9]', '[1]*']),
  among(['', '', '', '.', '.0', '.2', '.8', '.*']),
  among([...'vvvsssddffqxXeEgGbocUtT%z']),
  among(['', ' ', '|é']),
);
const operand = fc.oneof(number, text, value, among('123456789012345678901234567890'));
const regex = fc.oneof(
  textOf(['a', 'b', '.', 'a*', '(a|b)', '(?P<x>é)', '[^a]+', '\\b', '^', '$', 'b?', '\\pL'], 3),
  quoted(among('( a** (?=a) \\1')),
);
const glob = textOf('a b . / * * ** ? é + ( $ [ab] [!a] [a-c] {a,b.} \\* ,', 3);
const ip4 = inTurn(among('10.0. 10.1. 192.168. 010.0. 256.0.'), among('0. 1.'), among('0 1 255'));
const ip6 = among(':: ::1 2001:db8:: 2001:DB8:0:0:1::ff ::ffff:10.0.0.1 1:2:3:4:5:6:7:8 1::2::3');
const cidr = quoted(
  fc.oneof(
    inTurn(ip4, among(['/0', '/8', '/8', '/16', '/31', '/32', '/33', '/', ''])),
    inTurn(ip6, among(['/0', '/32', '/104', '/128', '/129', ''])),
  ),
);
const address = fc.oneof(cidr, quoted(ip4), quoted(ip6));
const validCidr = quoted(among('10.0.0.0/8 10.1.0.0/16 10.1.1.1/32 2001:db8::/32'));
const cidrs = fc.oneof(validCidr, list(validCidr), set(validCidr), object(key, validCidr));
const version = quoted(
  inTurn(
    among('1.2.3 1.2.3 1.2.3 v1.2.3 1.10.0 0.0.1 1.2 01.2.3'),
    among(['', '', '-1', '-10', '-2', '-rc', '-rc.1', '-rc.a', '-a_b', '-x-y']),
    among(['', '', '+build.5']),
  ),
);
const amount = quoted(
  inTurn(
    among(['1', '0', '512', '0.1', '4.35', '1.005', '.5', '-2', '1e3', '1.2.3', '']),
    among(['', 'm', 'M', 'Mi', 'k', 'Ki', 'KiB', 'GB', 'gi', 'Ti', 'P', 'b', 'n', ' M']),
  ),
);
const moment = fc.oneof(
  fc.bigInt({ min: 2n ** 58n, max: 2n ** 61n }).map(String),
  among('0 -1 951782400000000000 1711846800000000000 1706702400500000000'),
);
const zone = quoted(
  among(['', 'UTC', 'Europe/Berlin', 'America/New_York', 'Asia/Kolkata', 'No/Where']),
);
const time = fc.oneof(
  moment,
  fc.tuple(moment, zone).map((parts) => `[${parts}]`),
);
const layout = fc.oneof(
  quoted(among('RFC3339 RFC3339Nano RFC822Z RFC1123Z ANSIC RubyDate 2006-01-02 20060102150405')),
  quoted(
    joined(
      among(
        'January Jan Monday Mon 06 01 1 02 _2 2 15 03 3 04 4 05 5 05.000 05.999 PM pm Z07:00 -0700 -07 at',
      ),
      4,
      ' ',
    ).map((rest) => `2006 ${rest}`),
  ),
);
const stamp = quoted(
  inTurn(
    among('2024-02-29 2024-02-29 2023-02-29 1969-12-31 2262-12-01 2024-13-01 2024-1-01'),
    among('T00:00:00 T23:59:59 T23:59:59.5 T12:30:00,123456789012 T24:00:00 T1:02:03 T10:00:60'),
    among(['Z', 'Z', '+05:30', '-08:00', '+25:00', '', 'z']),
  ),
);
const pointer = fc.oneof(quoted(joined(among('/a /b /0 /1 /-'), 2)), list(among('"a" "b" 0 1'), 2));
const operation = fc
  .tuple(among('add add remove replace copy move test'), pointer, pointer, value)
  .filter(([, path]) => path.length > 2)
  .map(
    ([op, path, from, given]) =>
      `{"op": "${op}", "path": ${path}, "from": ${from}, "value": ${given}}`,
  );
const patched = among([
  '{"a": {"b": 1}, "b": [1, {"a": 2}]}',
  '[{"a": 1}, [0]]',
  '{"a": {"a", "b"}}',
]);
const graph = object(key, fc.oneof(list(key), set(key)));
const encoded = textOf(['YQ', 'w6k', 'YWJj', 'Pz8-', 'Pz8+', '=', '==', '\n', ' '], 2);
const json = textOf(['{"a":', '[', ']', '}', '1.50', '01', ',', '"\\u00e9"', 'null', ' '], 3);
const yaml = quoted(
  joined(
    among([
      'a: yes',
      'b: 010',
      'c: [1.5, ~]',
      'd: 2001-01-01',
      'e: 1:30',
      '1: "x"',
      'f: |\n  x',
      'g: {',
      'h: .inf',
      '---',
      'i: &i {j: 1}\nk: {<<: *i}',
      'l: 9007199254740993',
      'm: 1e3',
    ]),
    3,
    '\n',
  ),
);
const plainYaml = object(
  key,
  fc.oneof(whole(0, 9), quoted(among(['x y', 'yes', '1', '', 'a: b', '*', 'a\nb\n'])), list(key)),
);
const query = textOf('a b = = & + %41 %C3%A9 %4 ; é');

/** For each built-in, its operands. */
export const OPERANDS = {
  sprintf: [quoted(joined(directive, 3)), list(operand)],
  concat: [word, words],
  indexof: [word, word],
  indexof_n: [word, word],
  // The interpreter puts an empty text's replacement between the bytes of a character.
  replace: [textOf('a b /'), textOf('a b é', 2), word],
  'strings.replace_n': [object(textOf('a b /', 2), word), textOf('a b /')],
  'strings.count': [word, word],
  'strings.any_prefix_match': [words, words],
  'strings.any_suffix_match': [words, words],
  trace: [text],
  'glob.match': [glob, among(['[]', 'null', '["/"]', '[".", "/"]']), textOf('a b . / é + * (', 3)],
  'glob.quote_meta': [glob],
  'regex.replace': [word, regex, textOf('- $1 $0 $x $1a $$ $ $9 {1}', 2)],
  'regex.split': [regex, word],
  'regex.find_n': [regex, word, whole(-1, 2)],
  'regex.template_match': [
    quoted(inTurn(among('x:'), joined(among('a . {a*} {[ab]{1,2}} {.+} {'), 2))),
    quoted(inTurn(among('x:'), joined(among('a b .'), 2))),
    among(['"{"']),
    among(['"}"']),
  ],
  plus: [number, number],
  minus: [number, number],
  mul: [fraction, number],
  div: [number, fc.oneof(number, among('0 3 7'))],
  to_number: [
    quoted(among(['1', '-1.50', '1e3', '', '-', '.', '1m', ' 1', 'Inf', 'NaN', '1e999', '0x10'])),
  ],
  format_int: [number, among('2 8 10 16 7')],
  'numbers.range_step': [whole(-5, 9), whole(-5, 9), whole(-1, 4)],
  'units.parse': [amount],
  'units.parse_bytes': [amount],
  'semver.compare': [version, version],
  'semver.is_valid': [version],
  'time.parse_rfc3339_ns': [stamp],
  'time.parse_ns': [among(['"RFC3339Nano"', '"2006-01-02T15:04:05"']), stamp],
  'time.parse_duration_ns': [
    quoted(
      inTurn(
        among(['', '', '-']),
        joined(among('1h 1.5m 30s .5ms 2us 3µs 7ns 2d 1w 1y 0 5 s 3000000h'), 2),
      ),
    ),
  ],
  'time.format': [fc.tuple(moment, zone, layout).map((parts) => `[${parts}]`)],
  'time.date': [time],
  'time.clock': [time],
  'time.weekday': [time],
  'time.add_date': [time, whole(-3, 3), whole(-14, 14), whole(-40, 400)],
  'time.diff': [time, time],
  'net.cidr_is_valid': [cidr],
  'net.cidr_contains': [cidr, address],
  'net.cidr_intersects': [cidr, cidr],
  'net.cidr_contains_matches': [cidrs, cidrs],
  'net.cidr_expand': [quoted(among('10.0.0.5/30 10.0.0.1/32 2001:db8::1/126 ::/127 10.0.0.1'))],
  'object.subset': [value, value],
  'json.patch': [patched, list(operation, 2)],
  'graph.reachable_paths': [graph, list(key)],
  'json.marshal': [value],
  'json.marshal_with_options': [
    value,
    among([
      '{}',
      '{"pretty": true}',
      '{"indent": " ", "prefix": ">"}',
      '{"indent": " ", "pretty": false}',
      '{"other": 1}',
    ]),
  ],
  'json.unmarshal': [json],
  'json.is_valid': [json],
  'yaml.unmarshal': [yaml],
  'yaml.is_valid': [yaml],
  'yaml.marshal': [plainYaml],
  'base64.decode': [encoded],
  'base64.is_valid': [encoded],
  'base64url.decode': [textOf('YWJj Pz8- Pz8+ w6lh', 2)],
  'base64url.encode_no_pad': [text],
  'hex.encode': [text],
  'hex.decode': [textOf('61 4A c3a9 6 zz', 2)],
  'urlquery.encode': [text],
  'urlquery.decode': [query],
  'urlquery.encode_object': [object(text, words)],
  'urlquery.decode_object': [query],
  'uuid.parse': [
    fc.oneof(
      quoted(fc.uuid()),
      quoted(
        fc.uuid({ version: [1, 2] }).map((id) => `urn:uuid:${id.slice(0, 15)}1e${id.slice(17)}`),
      ),
      word,
    ),
  ],
  'crypto.hmac.equal': [word, word],
  ...Object.fromEntries(['md5', 'sha1', 'sha256'].map((name) => [`crypto.${name}`, [text]])),
  ...Object.fromEntries(
    ['md5', 'sha1', 'sha256', 'sha512'].map((name) => [`crypto.hmac.${name}`, [text, text]]),
  ),
  ...Object.fromEntries(
    ['array', 'set', 'object', 'string', 'boolean', 'null'].map((name) => [
      `cast_${name}`,
      [value],
    ]),
  ),
};

/** `hide` hides an operand's type from the compiler. One call in ten has a wrong one. */
export function callsOf(name) {
  const call = (operands) => `${name}(${operands.map((each) => `hide(${each})`).join(', ')})`;
  const wrong = OPERANDS[name].map((each) => fc.oneof(each, among('null true [null]')));
  return fc
    .oneof(
      { arbitrary: fc.tuple(...OPERANDS[name]), weight: 9 },
      { arbitrary: fc.tuple(...wrong), weight: 1 },
    )
    .map(call);
}

/** Expressions that are more than one call. */
export const COMPOSED = {
  'one verb of sprintf': fc
    .tuple(quoted(directive), operand)
    .map(([format, given]) => `sprintf(${format}, [${given}])`),
  'the order of iteration': fc
    .oneof(set(value), object(text, value))
    .map((collection) => `[[k, v] | v := hide(${collection})[k]]`),
  'the order of walk': value.map((given) => `[path | walk(${given}, [path, _])]`),
  'a time that is written and read': fc
    .tuple(moment, layout)
    .map(
      ([at, format]) =>
        `time.parse_ns(${format}, time.format([${at}, "Europe/Berlin", ${format}]))`,
    ),
  'a subset': fc
    .tuple(object(key, value), key)
    .map(([given, name]) => `object.subset(${given}, object.remove(${given}, [${name}]))`),
};
