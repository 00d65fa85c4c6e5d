import { isIP } from 'node:net';
import { RegoNumber, RegoObject, RegoSet, type Value } from '../values/value.ts';
import { type Builtins, items, noResult, succeeds, text } from './operands.ts';

/** As in Go, an IPv4 address that is written as IPv6 counts as IPv4. */
interface Network {
  readonly bits: number;
  readonly first: bigint;
  readonly last: bigint;
}

const MAPPED = 0xffffn;
/** A larger network would not fit in a module's memory. */
const MOST_ADDRESSES = 2n ** 22n;

function numberOf(address: string): bigint {
  if (!address.includes(':'))
    return address.split('.').reduce((sum, part) => (sum << 8n) + BigInt(part), 0n);
  const digitsOf = (group: string) =>
    group.includes('.')
      ? numberOf(group).toString(16).padStart(8, '0')
      : group.padStart(group ? 4 : 0, '0');
  const [head = '', tail = ''] = address
    .split('::')
    .map((half) => half.split(':').map(digitsOf).join(''));
  return BigInt(`0x${head.padEnd(32 - tail.length, '0')}${tail}`);
}

/** An address alone is a network of one. */
function networkOf(operand: Value): Network {
  const [, address = '', prefix] = /^([^/%]*)(?:\/(\d+))?$/.exec(text(operand)) ?? [];
  const bits = (isIP(address) || noResult()) === 4 ? 32 : 128;
  if (Number(prefix) > bits) noResult();
  const hosts = (1n << BigInt(bits - Number(prefix ?? bits))) - 1n;
  const first = numberOf(address) & ~hosts;
  if (first >> 32n !== MAPPED) return { bits, first, last: first | hosts };
  return { bits: 32, first: BigInt.asUintN(32, first), last: BigInt.asUintN(32, first | hosts) };
}

function cidrOf(operand: Value): Network {
  return text(operand).includes('/') ? networkOf(operand) : noResult();
}

function contains(outer: Network, inner: Network): boolean {
  return outer.bits === inner.bits && outer.first <= inner.first && inner.last <= outer.last;
}

function print(address: bigint, bits: number): string {
  const hex = address.toString(16).padStart(bits / 4, '0');
  if (bits === 32) return Buffer.from(hex, 'hex').join('.');
  // A URL's host is in the shortest form.
  return new URL(`http://[${hex.replace(/.{4}(?!$)/g, '$&:')}]`).hostname.slice(1, -1);
}

function expand({ bits, first, last }: Network): RegoSet {
  if (last - first >= MOST_ADDRESSES)
    throw new RangeError('net.cidr_expand gives too many addresses');
  return new RegoSet(
    Array.from({ length: Number(last - first) + 1 }, (_, at) => print(first + BigInt(at), bits)),
  );
}

/** Each address with the key by which a match names it. A list stands for its first item. */
function keyed(operand: Value): (readonly [key: Value, address: Value])[] {
  const addressOf = (value: Value) => (Array.isArray(value) ? (value[0] ?? null) : value);
  if (typeof operand === 'string') return [[operand, operand]];
  if (operand instanceof RegoObject)
    return operand.entries.map(([key, value]) => [key, addressOf(value)]);
  if (!Array.isArray(operand) && !(operand instanceof RegoSet)) return [];
  return items(operand).map((item, at) => [
    Array.isArray(operand) ? new RegoNumber(at) : item,
    addressOf(item),
  ]);
}

function containsMatches(cidrs: Value, addresses: Value): RegoSet {
  const pairs = keyed(cidrs).flatMap(([key, cidr]) =>
    keyed(addresses)
      .filter(([, address]) => contains(cidrOf(cidr), networkOf(address)))
      .map(([other]) => [key, other]),
  );
  return new RegoSet(pairs);
}

export const NETWORKS: Builtins = {
  'net.cidr_is_valid': (cidr) => succeeds(() => cidrOf(cidr)),
  'net.cidr_contains': (cidr, inner) => contains(cidrOf(cidr), networkOf(inner)),
  'net.cidr_intersects'(left, right) {
    const [one, other] = [cidrOf(left), cidrOf(right)];
    return contains(one, other) || contains(other, one);
  },
  'net.cidr_contains_matches': containsMatches,
  'net.cidr_expand': (cidr) => expand(cidrOf(cidr)),
};
