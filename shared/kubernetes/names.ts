const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const NAME_PART = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;

/** An RFC 1123 label, such as the name of a namespace. */
export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && DNS_LABEL.test(text);
}

/** RFC 1123 labels joined by dots, such as the name of most objects. */
export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && text.split('.').every((part) => DNS_LABEL.test(part));
}

/** The form of label and annotation keys: a name with an optional `prefix/`. */
export function isQualifiedName(text: string): boolean {
  const slash = text.indexOf('/');
  return (
    NAME_PART.test(text.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)))
  );
}

/** The form of label values, which may be empty. */
export function isLabelValue(text: string): boolean {
  return text === '' || NAME_PART.test(text);
}

/** The one label that every namespace is known to have. */
export const NAME_LABEL = 'kubernetes.io/metadata.name';

/** The annotation in which `kubectl apply` keeps a copy of the manifest. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
