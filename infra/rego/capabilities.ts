// `opa` is told of only the built-ins that can run here, so it refuses any other at load.
import { HOST_BUILTINS } from '../../shared/rego/builtins/all.ts';
import { cached } from './cache.ts';
import type { Opa } from './opa.ts';

/** Those that `opa` compiles into the module, or resolves while it compiles. */
export const COMPILED_BUILTINS: ReadonlySet<string> = new Set(
  `abs all and any array.concat array.flatten array.reverse array.slice assign base64.decode
  base64.encode base64.is_valid base64url.decode base64url.encode bits.and bits.lsh bits.negate
  bits.or bits.rsh bits.xor ceil concat contains count div endswith eq equal floor format_int
  glob.match graph.reachable gt gte indexof internal.member_2 internal.member_3 internal.print
  internal.template_string intersection is_array is_boolean is_null is_number is_object is_set
  is_string json.filter json.is_valid json.marshal json.remove json.unmarshal lower lt lte max min
  minus mul neq net.cidr_contains net.cidr_intersects net.cidr_overlap numbers.range object.filter
  object.get object.keys object.remove object.union object.union_n or plus print product re_match
  regex.find_all_string_submatch_n regex.is_valid regex.match rego.metadata.chain
  rego.metadata.rule rem replace round set_diff sort split startswith strings.replace_n
  strings.reverse substring sum to_number trim trim_left trim_prefix trim_right trim_space
  trim_suffix type_name union upper walk`.split(/\s+/),
);

/** Gatekeeper adds it to OPA's. */
const EXTERNAL_DATA = 'external_data';

export interface Capabilities {
  /** For `--capabilities`. */
  readonly json: string;
  /** The built-ins that Gatekeeper has and that were left out. */
  readonly lacking: ReadonlySet<string>;
}

export function capabilitiesOf(opa: Opa): Capabilities {
  const all = printedBy(opa, ['--v0-compatible']);
  const features = [...new Set([...all.features, ...printedBy(opa, []).features])];
  const runs = ({ name }: { name: string }) =>
    COMPILED_BUILTINS.has(name) || HOST_BUILTINS.has(name);
  const builtins = all.builtins.filter(runs);
  const lacking = all.builtins.filter((builtin) => !runs(builtin)).map(({ name }) => name);
  return {
    // With no hosts allowed, a schema in an annotation cannot make the compiler fetch anything.
    json: JSON.stringify({ ...all, builtins, features, allow_net: [] }),
    lacking: new Set([...lacking, EXTERNAL_DATA]),
  };
}

function printedBy(
  opa: Opa,
  flags: string[],
): { builtins: { name: string }[]; features: string[] } {
  const args = ['capabilities', '--current', ...flags];
  const printed = cached([opa.version, args], () => {
    const { succeeded, stdout, stderr } = opa.run(args);
    if (!succeeded) throw new Error(`opa failed: ${stderr.trim()}`);
    return Buffer.from(stdout);
  });
  return JSON.parse(printed.toString());
}
