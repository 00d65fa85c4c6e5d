// What each policy owes a call, stated from the call alone. Nothing here comes from the product.

export const FROZEN_NAMESPACE = 'frozen';
export const OWN_IMAGE = 'ghcr.io/acme/web:1.4';
/** The policy cannot answer this call, so any verdict from it is wrong. */
export const CANNOT_JUDGE = Symbol('cannot judge');

const MISBEHAVIOURS = ['throw', 'spin', 'hang', 'late'];

// A validator gives the words that its denial must hold, or nothing if it must allow.
const naming = ({ prefix, name }) => prefix !== 'kuku' && `"${name}"`;
const moody = (call) => (MISBEHAVIOURS.includes(call.prefix) ? CANNOT_JUDGE : naming(call));
const frozen = ({ namespace }) => namespace === FROZEN_NAMESPACE && 'the namespace is frozen';

/** By function, and then by how a member's name begins in a denial. A lone policy goes unnamed. */
export const VALIDATORS = {
  'pod-naming': { '': naming },
  frozen: { '': frozen },
  strict: { '': moody },
  lenient: { '': moody },
  'pods-validator': {
    'pods-moody': moody,
    'pods-frozen': frozen,
    'pods-images': ({ image }) => image !== OWN_IMAGE && `"${image}"`,
  },
  'rego-validator': { '': ({ name, image }) => image !== OWN_IMAGE && `<${name}> pulls ${image}` },
  'kyverno-validator': { '': ({ name, labelled }) => !labelled && `<${name}> has no team` },
};

/** By function: the edits that its patch must come to. */
export const MUTATORS = {
  'default-labels'({ metadata }) {
    metadata.labels ??= { team: 'platform' };
  },
  'pods-mutator'({ metadata }) {
    metadata.labels ??= { team: 'platform' };
    metadata.annotations = { 'example.com/owner': `${metadata.labels.team}/${metadata.name}` };
  },
  'kyverno-mutator'({ metadata, spec }) {
    metadata.annotations = { 'example.com/seen-as': metadata.name };
    const [container] = spec.containers;
    if (container.image === OWN_IMAGE) container.imagePullPolicy = 'Always';
  },
};

export const TARGETS = Object.keys({ ...VALIDATORS, ...MUTATORS });
