// A grammar of CEL expressions, and the objects that they read. It leaves out two faults of the server: it
// drops the connection on `[?x]` where x is `dyn`, and cannot compare a quantity with a sum on the right.
import fc from 'fast-check';

const quoted = (...texts) => texts.map((text) => JSON.stringify(text));
const forms = (text) => text.trim().split(/\s*\n\s*| ; /);

const TEXTS = [
  '',
  'a',
  'ab',
  'a,b,,c',
  ' Pad\t',
  'né😀z',
  '12',
  '-7',
  '1.5',
  'true',
  'a/b~c',
  'A"b',
];
const QUANTITIES = [
  '0',
  '1',
  '500m',
  '1000m',
  '1.5Gi',
  '2Gi',
  '1.5k',
  '-3M',
  '1e3',
  '0.1',
  '9Ei',
  '1K',
  'x',
];

/** By type, the expressions without parts. */
const LEAVES = {
  int: forms(
    '0 ; 1 ; 2 ; 3 ; -1 ; 7 ; 0x10 ; 9007199254740993 ; 9223372036854775807 ; object.spec.n ; object.spec.n ; object.spec.big',
  ),
  uint: forms('0u ; 2u ; 18446744073709551615u'),
  double: forms('0.0 ; 1.0 ; -2.5 ; 0.125 ; 1e6 ; 1234567.891 ; 1e-7 ; 1e300 ; object.spec.d'),
  bool: forms('true ; false ; object.spec.b'),
  string: [...quoted(...TEXTS), 'object.spec.s', 'object.spec.s', "r'\\d'", "'\\u00e9\\x41\\101'"],
  ints: forms('[] ; [1] ; [3, 1, 2, 1] ; object.spec.ints'),
  strings: forms("['b', 'a'] ; ['a', 'ab', ''] ; object.spec.strings"),
  map: forms("{} ; {'a': 1, 'ab': 2} ; object.spec.map"),
  dyn: forms(`
    object.spec.any ; object.spec.any ; object.spec.absent ; object.spec.any.a ; object.spec.any[0]
    object.spec.map.a ; object.spec.constructor ; oldObject ; oldObject.spec ; dyn(null)`),
  optional: forms(
    'optional.none() ; object.spec.?n ; object.spec.?absent ; object.?spec.map.a ; object.spec.?absent.a.b',
  ),
  quantity: [...quoted(...QUANTITIES), 'object.spec.q'].map((text) => `quantity(${text})`),
  version: quoted(
    '1.2.3',
    '1.10.0',
    '1.2.3-rc.1',
    '1.2.3-rc.a',
    '1.2.3-2+b',
    '1.2',
    '01.2.3',
    'v1.2.3',
  ).map((text) => `semver(${text})`),
  address: quoted(
    '10.1.2.3',
    '127.0.0.1',
    '0.0.0.0',
    '224.0.0.5',
    '169.254.1.1',
    '::1',
    '2001:DB8:0:0::1',
    'fe80::1',
    'ff02::1',
    '::ffff:1.2.3.4',
    '010.1.2.3',
    'fe80::1%a',
    'x',
  ),
  network: quoted(
    '10.0.0.0/8',
    '10.1.2.3/24',
    '0.0.0.0/0',
    '2001:db8::/32',
    '::1/128',
    '10.0.0.0/33',
    '10.0.0.0',
  ),
  url: quoted(
    'https://u:p@Example.com:443/a b/../c?x=1&x=2&y=%20+#f',
    '/p%2Fq?k',
    'http://[::1]:80/',
    'mailto:a@b',
    'a/b',
    'http://a b/',
    'http://h:x/',
    '//h/p',
    'http://h/%zz',
    '',
  ),
  pattern: quoted('a', '^a.*$', '[0-9]+', '(?i)PAD', 'b*', '\\pL+', '^.{4}$', '[[:alpha:]],'),
  time: forms(
    "timestamp('2024-02-29T23:59:58.250Z') ; timestamp('1969-07-20T20:17:40Z') ; timestamp(1700000000)",
  ),
  duration: forms("duration('1h30m') ; duration('-1.5s') ; duration('250ms') ; duration('0')"),
  format: forms(
    'dns1123Label ; dns1123Subdomain ; dns1035Label ; dns1123LabelPrefix ; qualifiedName ; labelValue ; uri ; uuid ; byte ; date ; datetime',
  ),
};

/** By type, the expressions with parts. `$int` stands for any expression of that type. */
const BRANCHES = {
  int: forms(`
    ($int + $int) ; ($int - $int) ; ($int * $int) ; ($int / $int) ; ($int % $int) ; -($int) ; ($bool ? $int : $int)
    size($string) ; $ints.size() ; size($map) ; int($double) ; int($string) ; int($uint) ; int($time)
    $ints[$int] ; $map[$string] ; $optional.orValue($int) ; $optional.value() ; $ints.sum() ; $ints.min() ; $ints.max()
    $string.indexOf($string) ; $string.lastIndexOf($string) ; $string.indexOf($string, $int) ; $string.lastIndexOf($string, $int)
    $ints.indexOf($int) ; $strings.lastIndexOf($string) ; $quantity.asInteger() ; $quantity.compareTo($quantity) ; sign($quantity)
    $version.compareTo($version) ; $version.minor() ; ip($address).family() ; cidr($network).prefixLength()
    $time.getDayOfYear() ; $time.getHours('Asia/Kolkata') ; $time.getDate('-08:00') ; $time.getDayOfWeek() ; $time.getMilliseconds()
    $duration.getMinutes() ; $duration.getMilliseconds()`),
  uint: forms('($uint + $uint) ; ($uint - $uint) ; ($uint / $uint) ; uint($int) ; uint($double)'),
  double: forms(
    '($double + $double) ; ($double * $double) ; ($double / $double) ; double($int) ; double($string) ; $quantity.asApproximateFloat()',
  ),
  bool: forms(`
    ($bool && $bool) ; ($bool || $bool) ; !($bool) ; ($int < $int) ; ($int >= $double) ; ($uint > $int) ; ($string <= $string)
    ($dyn == $dyn) ; ($dyn != $int) ; (dyn($int) == $double) ; ($ints == $ints) ; ($map == $map) ; ($optional == $optional) ; ($dyn < $int)
    ($int in $ints) ; ($string in $map) ; ($string in $strings) ; has($dyn.a) ; has(object.?spec.any.a) ; has($map.ab) ; $optional.hasValue()
    $ints.all(x, x > $int) ; $ints.exists(x, 6 / x == $int) ; $ints.exists_one(x, x == $int) ; $ints.all(i, x, i < x) ; $ints.existsOne(i, x, i == x)
    $map.all(k, k != '') ; $map.exists(k, v, size(k) == v) ; $string.contains($string) ; $string.startsWith($string) ; $string.endsWith($string)
    $string.matches($pattern) ; $ints.isSorted() ; sets.contains($ints, $ints) ; sets.intersects($strings, $strings) ; sets.equivalent($ints, $ints)
    bool($string) ; (type($dyn) == string) ; isQuantity($string) ; $quantity.isInteger() ; $quantity.isLessThan($quantity) ; ($quantity == quantity('1'))
    $version.isGreaterThan($version) ; isSemver($string, true) ; isIP($address) ; isCIDR($network) ; isURL($url) ; ip.isCanonical($address)
    ip($address).isGlobalUnicast() ; ip($address).isLoopback() ; ip($address).isLinkLocalMulticast() ; ip($address).isLinkLocalUnicast()
    cidr($network).containsIP(ip($address)) ; cidr($network).containsCIDR(cidr($network)) ; ($time < $time) ; ($duration > $duration)`),
  string: forms(`
    ($string + $string) ; string($int) ; string($double) ; string($uint) ; string($dyn) ; string($time) ; string($duration) ; string(bytes($string))
    $string.charAt($int) ; $string.substring($int) ; $string.substring($int, $int) ; $string.trim() ; $string.lowerAscii() ; $string.upperAscii()
    $string.replace($string, $string) ; $string.replace($string, $string, $int) ; $strings.join() ; $strings.join($string) ; strings.quote($string)
    $string.find($pattern) ; $strings[?$int].orValue($string) ; $strings.max() ; '%d and %s'.format([$int, $dyn]) ; '%.2f'.format([$double])
    '%e %f'.format([$double, $double]) ; '%x %X %o %b%%'.format([$string, $int, $int, $bool]) ; '%s'.format([[$double, $time, $duration, $map]])
    url($url).getHost() ; url($url).getHostname() ; url($url).getPort() ; url($url).getScheme() ; url($url).getEscapedPath()
    string(ip($address)) ; string(cidr($network).masked()) ; string(cidr($network).ip()) ; '%s'.format([url($url).getQuery()])`),
  ints: forms(`
    [$int, $int] ; ($ints + $ints) ; [?$optional.or(optional.none()), ?$optional.or(optional.none())] ; $ints.map(x, x * $int) ; $ints.map(x, x > 1, -x) ; $ints.filter(x, x != $int)
    $ints.transformList(i, x, i + x) ; $strings.transformList(i, x, i > 0, size(x)) ; optional.unwrap([$optional]) ; $ints.map(x, $ints.map(x, x).size() + x)`),
  strings: forms(`
    $string.split($string) ; $string.split($string, $int) ; $string.findAll($pattern) ; $string.findAll($pattern, $int)
    format.$format().validate($string).orValue([]) ; [$string, $string]`),
  map: forms(`
    {$string: $int} ; {?'a': $optional.or(optional.none())} ; $map.transformMap(k, v, v + 1) ; $map.transformMap(k, v, v > 1, size(k))
    $strings.transformMapEntry(i, x, {x: i})`),
  optional: forms(`
    optional.of($int) ; optional.ofNonZeroValue($int) ; $optional.or($optional) ; $optional.optMap(x, x + $int) ; $optional.optFlatMap(x, $ints[?x])
    $ints[?$int] ; $map[?$string] ; $dyn.?a ; $ints.first() ; $ints.last()`),
  quantity: forms('$quantity.add($quantity) ; $quantity.sub($quantity) ; $quantity.add(2)'),
  time: forms('($time + $duration) ; ($time - $duration)'),
  duration: forms('($time - $time) ; ($duration + $duration) ; duration($string)'),
};

const RESULTS = forms(
  'int ; int ; bool ; bool ; bool ; string ; string ; ints ; strings ; map ; double ; uint ; dyn',
);
const MISTAKEN = forms('int ; string ; bool ; ints ; map ; dyn ; dyn ; dyn ; dyn');

function expand(type, depth, roll) {
  const pick = (choices) => choices[roll() % choices.length];
  const isLeaf = !BRANCHES[type] || depth === 0;
  return pick(isLeaf ? LEAVES[type] : BRANCHES[type]).replace(/\$([a-z]+)/g, (_, wanted) => {
    const isMistaken = wanted !== 'format' && roll() % 25 === 0;
    const part = expand(isMistaken ? pick(MISTAKEN) : wanted, roll() % depth, roll);
    return /^[-\d]/.test(part) ? `(${part})` : part;
  });
}

export const expressions = fc.noBias(fc.infiniteStream(fc.noBias(fc.nat()))).map((rolls) => {
  const roll = () => rolls.next().value;
  return expand(RESULTS[roll() % RESULTS.length], 1 + (roll() % 3), roll);
});

const small = fc.integer({ min: -2, max: 4 });
const text = fc.constantFrom(...TEXTS);
const key = fc.constantFrom('a', 'ab', '12');
const ints = fc.array(small, { maxLength: 4 });

export const specs = fc.record({
  n: small,
  big: fc.constantFrom(2n ** 53n + 1n, -(2n ** 63n), 2n ** 31n),
  d: fc.constantFrom(0.5, -1.25, 1e-3),
  b: fc.boolean(),
  s: text,
  q: fc.constantFrom(...QUANTITIES),
  ints,
  strings: fc.array(text, { maxLength: 3 }),
  map: fc.dictionary(key, small),
  any: fc.oneof(
    small,
    text,
    fc.boolean(),
    fc.constant(2.5),
    ints,
    fc.dictionary(key, fc.oneof(small, text, ints)),
  ),
});

/** What a grammar of well-formed expressions does not reach. */
export const CORNERS = forms(String.raw`
  1 + ; (1 ; [1,,2] ; 'open ; '\q' ; 1 2 ; a ; object.spec.n.nothing() ; size() ; size(1, 2) ; 'a'.size(1) ; has(object) ; has(object['a'])
  [1].all(1, true) ; [1].all(x, x, true) ; [1].all(x, y) ; if ; object.in ; object.true ; 9223372036854775808 ; -9223372036854775808 ; 1e999 ; --1 ; !!true
  [1, 2,] ; {'a': 1,} ; size([1],) ; [1, 'a'] ; {'a': 1, 'b': 'c'} ; [dyn(1), dyn('a')] ; 1 == 1.0 ; 1 == null ; true ? 1 : 'a' ; 1 ? 2 : 3
  'a'.matches('(') ; 'a'.find('(') ; 'a'.matches('(?=a)') ; 'a'.matches(object.spec.s + '(') ; matches('a', 'a') ; duration('1d') ; timestamp('2023-02-29T00:00:00Z')
  cel.bind(x, 1, x) ; math.abs(1) ; base64.encode(b'a') ; 'ab'.reverse() ; Unknown{a: 1} ; .object.kind ; size('''a'b''') ; b'\xff\001é'.size() ; string(b'\xff')
  object.metadata.namespace ; object.metadata.__namespace__ ; object.spec.a__dash__b ; has(object.spec.if) ; request.namespace ; request.operation
  object.spec.n.orValue(9) ; object.spec.s.or(optional.of(1)) ; object.spec.n.optMap(x, x).hasValue() ; object.spec.n.hasValue() ; has(object.spec.?n)
  object.spec.ints.a ; has(object.spec.ints.a) ; has(object.spec.s.a) ; object.spec.s.?a.hasValue() ; object.spec.n.all(x, true) ; [1, 2][dyn(1.0)] ; [1, 2][dyn(0.5)]
  {1: 'a', 2: 'b'}[dyn(2u)] ; {true: 1}[true] ; {'a': 1, 'a': 2} ; dyn(1.0) in [1] ; [1, 2].transformMap(i, x, x) ; {'__proto__': 1}.__proto__ ; type(1) == type(2) ; type(type(1))
  type(duration('1s')) == google.protobuf.Duration ; type(optional.none()) == optional_type ; type(null) == null_type ; [1].map(int, int + 1) ; [1].exists(object, object == 1)
  0.0 / 0.0 < 1.0 ; 0.0 / 0.0 == 0.0 / 0.0 ; string(1.0 / 0.0) ; string(-0.0) ; -9223372036854775808 % -1 ; 9007199254740993 == dyn(9007199254740992.0) ; '\uffff' < '😀'
  '%.0f %.0f %.1f'.format([0.5, 1.5, 0.25]) ; '%f'.format([1.0 / 0.0]) ; '%.2e'.format([1234.5]) ; '%d'.format([object.spec.s]) ; '%f'.format([object.spec.n]) ; '%s'.format([null])
  (object.spec.s + '%s %s').format([1]) ; (object.spec.s + '%q').format([1]) ; '%s'.format([[b'a', null, 1u, int]]) ; [1.5, 2.5].sum() ; [duration('1s')].sum() ; [].sum() ; [0].filter(x, false).min()
  semver('v01.2', true).patch() ; semver('1.0.0+a') == semver('1.0.0+b') ; format.named('uuid').hasValue() ; format.named('other').hasValue()
  format.dns1123Label().validate('a.b').value() ; format.qualifiedName().validate('a/b/c').value() ; format.qualifiedName().validate('/').value() ; format.dns1035LabelPrefix().validate('a-').hasValue()
  format.datetime().validate('2024-01-01T00:00:00+01:00').hasValue() ; format.uuid().validate('123e4567-e89b-12d3-a456-426614174000').hasValue() ; format.byte().validate('YQ==').hasValue()
  quantity(object.spec.n) == quantity('1') ; quantity('50k').sub(20).asInteger() ; quantity('1Gi') == quantity('1024Mi') ; isQuantity('') ; isQuantity(' 1') ; isQuantity('Mi')
  {'a-b': 1}.${'`a-b`'} ; {'a': dyn(null)}.?a.b.hasValue() ; {true: dyn(0)}[?true].b.hasValue() ; object.spec.absent in []
  ip('1.2.3.256') ; ip('1..2') ; ip('1.2.3.') ; ip('1.2.3.4.5') ; ip('1.2x.3.4') ; cidr('1.2.3.4/08') ; cidr('1.2.3/8') ; cidr('fe80::1%a/64')
  cidr('10.0.0.0/8').containsIP('10.0.0.1') ; cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') ; timestamp(0).getHours('Nowhere/Land') ; timestamp('9999-12-31T23:59:59Z') + duration('1s')
  authorizer.requestResource.check('create').allowed() ; authorizer.path('/healthz').check('get').allowed() ; authorizer.path(' ').check('get').allowed()
  authorizer.serviceAccount('default', 'nobody').group('').resource('pods').namespace('default').check('delete').allowed() ; authorizer.serviceAccount('A', 'b').path('/').check('get').errored()
  authorizer.serviceAccount('default', 'nobody').path('/version').check('get').reason().startsWith('RBAC: allowed') ; authorizer.group('apps').resource('deployments').subresource('scale').name('a').labelSelector('a=b').check('get').error()`);

/** The lists extension, which 1.34 runs only in a policy that is already stored. */
export const OF_LISTS_EXTENSION = forms(`
  object.spec.ints.sort() ; object.spec.strings.sort() ; ['b', 'é', 'B', ''].sort() ; [2.5, -1.0].sort() ; [true, false].sort() ; [dyn(1), dyn('a')].sort()
  [3, 1, 2, 4].sortBy(x, -x) ; ['bb', 'a', 'ccc'].sortBy(x, size(x)) ; object.spec.ints.sortBy(x, x)
  object.spec.ints.distinct() ; [1, 2, 1].distinct() ; [[1], [1], [2]].distinct() ; [dyn(1), dyn(1.0), dyn(1u)].distinct()
  object.spec.ints.reverse() ; ['a', 'b'].reverse() ; lists.range(3) ; lists.range(0) ; lists.range(object.spec.n)
  [1, 2, 3].slice(1, 3) ; [1, 2, 3].slice(3, 3) ; [1, 2, 3].slice(2, 1) ; [1, 2, 3].slice(-1, 2) ; [1, 2, 3].slice(0, 4) ; object.spec.ints.slice(0, 1)
  [[1], [], [2, 3]].flatten() ; [[[1]], [[2]]].flatten() ; [[[1]], [[2]]].flatten(2) ; [[1]].flatten(0) ; [[1]].flatten(-1) ; dyn([dyn(1), dyn([2])]).flatten()`);
