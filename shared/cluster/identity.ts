import type { UserInfo } from '../review/request.ts';

/** The namespace of a deployment's service accounts, each named after its function. */
export function accountNamespace(deployment: string): string {
  return `gatehouse-${deployment}`;
}

/** The user as which a function's service account signs in. */
export function serviceAccountUser(deployment: string, functionName: string): string {
  return `system:serviceaccount:${accountNamespace(deployment)}:${functionName}`;
}

/** A function's group on EKS, where an access entry cannot grant a `system:` group. */
export function eksGroup(deployment: string, functionName: string): string {
  return `gatehouse:${deployment}:${functionName}`;
}

/** Whether a request comes from one of this deployment's own functions, however it signs in. */
export function isOwnFunction(user: UserInfo, deployment: string, functionName: string): boolean {
  return (
    user.username === serviceAccountUser(deployment, functionName) ||
    user.groups.includes(eksGroup(deployment, functionName))
  );
}
