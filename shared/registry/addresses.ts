// A tenant chooses an image's name, and a registry chooses where its answers point. Neither may
// steer a function to an instance's metadata service, or to Lambda's own API on loopback.
import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { RegistryRefusal } from './refusal.ts';

const LOOPBACK = ['127.0.0.0/8', '::1/128'];
const NEVER = [
  '169.254.0.0/16',
  'fe80::/10',
  // The same through NAT64, and where AWS serves metadata and credentials over IPv6.
  '64:ff9b::a9fe:0/112',
  'fd00:ec2::/32',
  // A connection to the unspecified address reaches this host.
  '0.0.0.0/8',
  '::/128',
];

/** An IPv4 subnet also holds its addresses as IPv6 writes them, such as `::ffff:7f00:1`. */
function isWithin(address: string, subnets: readonly string[]): boolean {
  const familyOf = (each: string) => (isIP(each) === 6 ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [network = '', bits] of subnets.map((subnet) => subnet.split('/'))) {
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return list.check(address.replace(/%.*/, ''), familyOf(address));
}

function addressIn({ hostname }: URL): string | undefined {
  const bare = hostname.replace(/^\[|\]$/g, '');
  return isIP(bare) ? bare : undefined;
}

/** By how it is written. A name that merely resolves to loopback is not. */
export function isLoopback(url: URL): boolean {
  const address = addressIn(url);
  return address ? isWithin(address, LOOPBACK) : url.hostname === 'localhost';
}

/** Why a client of this registry must not ask this URL, if it must not. */
export function objectionTo(url: URL, registry: URL): string | undefined {
  const address = addressIn(url);
  if (url.username || url.password) return 'holds a password';
  if (address && isWithin(address, NEVER)) return 'is a link-local or reserved address';
  if (isLoopback(url) && !isLoopback(registry)) return 'is on loopback';
  const isPlainAllowed = url.protocol === 'http:' && isLoopback(url);
  return url.protocol === 'https:' || isPlainAllowed ? undefined : 'is not HTTPS';
}

/** The socket connects to the very addresses that were checked, so DNS cannot answer twice. */
export function guardedLookup(resolve: typeof lookup = lookup): LookupFunction {
  return (hostname, options, done) =>
    resolve(hostname, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const isAllowed = (address: string) =>
        !isWithin(address, NEVER) && isWithin(address, LOOPBACK) === (hostname === 'localhost');
      const [first] = found;
      if (!first || !found.every(({ address }) => isAllowed(address))) {
        const problem = `${hostname} resolves to a link-local, loopback or reserved address`;
        return done(new RegistryRefusal(problem), []);
      }
      return options.all ? done(null, found) : done(null, first.address, first.family);
    });
}
