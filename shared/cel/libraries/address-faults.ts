// Why a text is no address or no network, in the API server's words.
import { isIP } from 'node:net';
import { quote } from './interpolation.ts';

function faultOfOctets(text: string): string {
  let start = 0;
  const octets = text.split('.');
  for (const [at, octet] of octets.entries()) {
    const digits = /^\d*/.exec(octet)?.[0] ?? '';
    const rest = (from: number) => `(at ${quote(text.slice(from))})`;
    if (at > 3 && octet !== '') return 'IPv4 address too long';
    if (/^0./.test(digits)) return 'IPv4 field has octet with leading zero';
    if (Number(digits) > 255) return 'IPv4 field has value >255';
    if (digits !== octet) return `unexpected character ${rest(start + digits.length)}`;
    if (octet === '') {
      return `IPv4 field must have at least one digit ${rest(Math.min(start, text.length - 1))}`;
    }
    start += octet.length + 1;
  }
  return 'IPv4 address too short';
}

/** The server says more about a faulty IPv6 address. */
export function faultOfAddress(text: string): string {
  const fault = /^[^:%]*\./.test(text) ? faultOfOctets(text) : 'unable to parse IP';
  return `ParseAddr(${quote(text)}): ${fault}`;
}

function faultOfParts(host: string, length: string): string {
  if (!isIP(host)) return faultOfAddress(host);
  if (host.includes('%')) return 'IPv6 zones cannot be present in a prefix';
  return /^[1-9]\d*$/.test(length)
    ? 'prefix length out of range'
    : `bad bits after slash: ${quote(length)}`;
}

export function faultOfNetwork(text: string): string {
  const slash = text.lastIndexOf('/');
  const fault = slash < 0 ? "no '/'" : faultOfParts(text.slice(0, slash), text.slice(slash + 1));
  return `netip.ParsePrefix(${quote(text)}): ${fault}`;
}
