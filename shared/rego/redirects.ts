// OPA's Wasm runtime has functions whose results are not those of its interpreter, which is what
// Gatekeeper runs. The compiler makes each of these call the host instead.

/** The numbers that the runtime's `opa_value_type` gives. */
export const TYPES = { null: 1, boolean: 2, number: 3, string: 4, array: 5, object: 6, set: 7 };

export interface Redirect {
  /** In the module's name section. */
  readonly symbol: string;
  readonly builtin: string;
  readonly operands: number;
  /** The types of the first operand that go to the host. Others stay with the runtime. */
  readonly types: readonly (keyof typeof TYPES)[];
}

/** Gives the key that follows another, which the runtime does in the order of a hash table. */
export const ITERATE = 'iterate';
/** Exports that the compiler adds, for the host to put keys in order. */
export const ADDED_EXPORTS = { iterate: 'unordered_iter', compare: 'value_compare' } as const;

function redirect(
  symbol: string,
  builtin: string,
  operands: number,
  types: Redirect['types'],
): Redirect {
  return { symbol: `opa_${symbol}`, builtin, operands, types };
}

export const REDIRECTS: readonly Redirect[] = [
  redirect('value_iter', ITERATE, 2, ['object', 'set']),
  // It counts in decimal, to other digits.
  redirect('arith_plus', 'plus', 2, ['number']),
  redirect('arith_minus', 'minus', 2, ['number']),
  redirect('arith_multiply', 'mul', 2, ['number']),
  redirect('arith_divide', 'div', 2, ['number']),
  // These depend on the order of a hash table.
  redirect('strings_concat', 'concat', 2, ['string']),
  redirect('strings_replace_n', 'strings.replace_n', 2, ['object']),
  redirect('json_marshal', 'json.marshal', 1, ['string', 'array', 'object', 'set']),
  // It never returns from replacing an empty string.
  redirect('strings_replace', 'replace', 3, ['string']),
  // It takes characters such as `+` for a regular expression's.
  redirect('glob_match', 'glob.match', 3, ['string']),
  // These accept what the interpreter refuses, or the reverse.
  redirect('strings_indexof', 'indexof', 2, ['string']),
  redirect('strings_format_int', 'format_int', 2, ['number']),
  redirect('to_number', 'to_number', 1, ['string']),
  redirect('json_unmarshal', 'json.unmarshal', 1, ['string']),
  redirect('json_is_valid', 'json.is_valid', 1, ['string']),
  redirect('base64_decode', 'base64.decode', 1, ['string']),
  redirect('base64_url_decode', 'base64url.decode', 1, ['string']),
  redirect('base64_is_valid', 'base64.is_valid', 1, ['string']),
  redirect('cidr_contains', 'net.cidr_contains', 2, ['string']),
  redirect('cidr_intersects', 'net.cidr_intersects', 2, ['string']),
];

/** The id under which the host is called. Those of `opa` are not negative. */
export function idOf(redirected: Redirect): number {
  return -1 - REDIRECTS.indexOf(redirected);
}
