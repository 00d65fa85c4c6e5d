import { isIP } from 'node:net';
import { fail } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import { OpaqueType } from '../values/value.ts';
import { faultOfAddress, faultOfNetwork } from './address-faults.ts';
import { parsers } from './parsed-types.ts';

interface Address {
  readonly width: 32 | 128;
  readonly bits: bigint;
}

interface Network extends Address {
  readonly prefix: number;
}

const UNPARSED = 'parse error during conversion from string';

const same = (left: Address, right: Address) =>
  left.width === right.width && left.bits === right.bits;
const IP = new OpaqueType<Address>('net.IP', { equals: same });
const CIDR = new OpaqueType<Network>('net.CIDR', {
  equals: (left, right) => same(left, right) && left.prefix === right.prefix,
});

const packed = (parts: readonly number[], size: bigint) =>
  parts.reduce((bits, part) => (bits << size) | BigInt(part), 0n);

/** In its shortest form, which is also the one that URLs have. */
const canonical6 = (text: string) => new URL(`http://[${text}]`).hostname.slice(1, -1);

function addressFrom(text: string): Address | undefined {
  const family = text.length <= 45 && !text.includes('%') && isIP(text);
  if (!family) return undefined;
  if (family === 4) return { width: 32, bits: packed(text.split('.').map(Number), 8n) };
  const [head = [], tail = []] = canonical6(text)
    .split('::')
    .map((half) => half.split(':').map((group) => Number(`0x0${group}`)));
  return {
    width: 128,
    bits: (packed(head, 16n) << BigInt(128 - 16 * head.length)) | packed(tail, 16n),
  };
}

function unmapped<T extends Address>(address: T, text: string): T {
  const isMapped = address.width === 128 && address.bits >> 32n === 0xffffn;
  return isMapped ? fail(`IPv4-mapped IPv6 address "${text}" is not allowed`) : address;
}

function parseAddress(text: string): Address {
  if (text.includes('%') && isIP(text)) fail(`IP address "${text}" with zone value is not allowed`);
  const address = addressFrom(text);
  return unmapped(
    address ?? fail(`IP Address "${text}" ${UNPARSED}: ${faultOfAddress(text)}`),
    text,
  );
}

function parseNetwork(text: string): Network {
  const [, host = '', prefix] = /^([^/]*)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = addressFrom(host);
  if (!address || Number(prefix) > address.width) {
    // The server says it twice.
    fail(`${`network address ${UNPARSED}: `.repeat(2)}${faultOfNetwork(text)}`);
  }
  return unmapped({ ...address, prefix: Number(prefix) }, text);
}

function textOf({ width, bits }: Address): string {
  const hex = bits.toString(16).padStart(width / 4, '0');
  return width === 32
    ? Buffer.from(hex, 'hex').join('.')
    : canonical6(hex.replace(/.{4}\B/g, '$&:'));
}

function masked(network: Network): Network {
  const hostBits = BigInt(network.width - network.prefix);
  return { ...network, bits: (network.bits >> hostBits) << hostBits };
}

function covers(network: Network, { width, bits }: Address): boolean {
  return same(masked(network), masked({ width, bits, prefix: network.prefix }));
}

function coversNetwork(outer: Network, inner: Network): boolean {
  return outer.prefix <= inner.prefix && covers(outer, inner);
}

function within(...texts: string[]): (address: Address) => boolean {
  const networks = texts.map(parseNetwork);
  return (address) => networks.some((network) => covers(network, address));
}

const isUnspecified = ({ bits }: Address) => bits === 0n;
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocalUnicast = within('169.254.0.0/16', 'fe80::/10');
const isMulticastOrBroadcast = within('224.0.0.0/4', 'ff00::/8', '255.255.255.255/32');

const CLASSES: Record<string, (address: Address) => boolean> = {
  isUnspecified,
  isLoopback,
  isLinkLocalUnicast,
  isLinkLocalMulticast: ({ width, bits }) =>
    width === 32 ? bits >> 8n === 0xe00000n : ((bits >> 112n) & 0xff0fn) === 0xff02n,
  isGlobalUnicast: (address) =>
    ![isUnspecified, isLoopback, isLinkLocalUnicast, isMulticastOrBroadcast].some((is) =>
      is(address),
    ),
};

export const addresses: Library = [
  ...parsers(IP, ['ip', 'isIP'], parseAddress),
  ...parsers(CIDR, ['cidr', 'isCIDR'], parseNetwork),
  func('ip.isCanonical', ['string'], 'bool', ([text]) => textOf(parseAddress(text)) === text),
  func('string', [IP], 'string', ([{ value }]) => textOf(value)),
  func('string', [CIDR], 'string', ([{ value }]) => `${textOf(value)}/${value.prefix}`),
  method('family', [IP], 'int', ([{ value }]) => (value.width === 32 ? 4 : 6)),
  ...Object.entries(CLASSES).map(([name, is]) =>
    method(name, [IP], 'bool', ([{ value }]) => is(value)),
  ),
  method('containsIP', [CIDR, IP], 'bool', ([network, address]) =>
    covers(network.value, address.value),
  ),
  method('containsIP', [CIDR, 'string'], 'bool', ([{ value }, text]) =>
    covers(value, parseAddress(text)),
  ),
  method('containsCIDR', [CIDR, CIDR], 'bool', ([outer, inner]) =>
    coversNetwork(outer.value, inner.value),
  ),
  method('containsCIDR', [CIDR, 'string'], 'bool', ([{ value }, text]) =>
    coversNetwork(value, parseNetwork(text)),
  ),
  method('ip', [CIDR], IP, ([{ value }]) => IP.of(value)),
  method('masked', [CIDR], CIDR, ([{ value }]) => CIDR.of(masked(value))),
  method('prefixLength', [CIDR], 'int', ([{ value }]) => value.prefix),
];
