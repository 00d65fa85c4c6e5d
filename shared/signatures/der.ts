// Just enough of DER for the parts of certificates and timestamps that Node does not expose.

export interface Der {
  readonly tag: number;
  /** With the tag and the length. */
  readonly bytes: Buffer;
  readonly content: Buffer;
}

export const TAGS = { boolean: 0x01, integer: 0x02, utf8: 0x0c, set: 0x31, context: 0xa0 };

/** The value at the start of the bytes. Throws if it is cut short. */
export function readDer(bytes: Buffer): Der {
  const first = bytes.readUInt8(1);
  const width = first < 0x80 ? 0 : first - 0x80;
  const end = 2 + width + (first < 0x80 ? first : bytes.readUIntBE(2, width));
  if (end > bytes.length) throw new RangeError('the DER value is cut short');
  return {
    tag: bytes.readUInt8(0),
    bytes: bytes.subarray(0, end),
    content: bytes.subarray(2 + width, end),
  };
}

export function childrenOf({ content }: Der): Der[] {
  const children: Der[] = [];
  for (let at = 0; at < content.length; ) {
    const child = readDer(content.subarray(at));
    children.push(child);
    at += child.bytes.length;
  }
  return children;
}

/** Follows positions down from a value. A negative one counts from the end. */
export function descend(from: Der, ...path: number[]): Der {
  return path.reduce((parent, position) => {
    const child = childrenOf(parent).at(position);
    if (!child) throw new RangeError('the DER value lacks a part');
    return child;
  }, from);
}

/** Such as `2.5.29.17`. */
export function oidOf({ content }: Der): string {
  const arcs: number[] = [];
  let arc = 0;
  for (const byte of content) {
    arc = arc * 128 + (byte & 0x7f);
    if (byte >= 0x80) continue;
    arcs.push(arc);
    arc = 0;
  }
  const [first = 0, ...rest] = arcs;
  const top = Math.min(Math.floor(first / 40), 2);
  return [top, first - top * 40, ...rest].join('.');
}
