import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';
import { callerSecretName } from '../../shared/secrets/layout.ts';
import type { Deployment } from '../config/deployment.ts';
import { awsNameOf } from '../config/stacks.ts';
import { acknowledge } from './acknowledge.ts';

/** The secret with which each cluster proves who it is, unless it has a client certificate. */
export function createCallerTokens(scope: Construct, deployment: Deployment): Secret[] {
  return deployment.clusters
    .filter(({ auth }) => auth !== 'mtls')
    .map((cluster) => {
      const secret = new Secret(scope, cluster.name, {
        secretName: callerSecretName({ deployment: awsNameOf(deployment), cluster: cluster.name }),
        // Any change here makes CloudFormation generate a new token, which no cluster has.
        generateSecretString: {
          secretStringTemplate: '{}',
          generateStringKey: 'token',
          excludePunctuation: true,
          passwordLength: 40,
        },
      });
      acknowledge(
        secret,
        'SMG4',
        'The cluster must learn a new token before the old one ends: `gatehouse rotate` does both.',
      );
      return secret;
    });
}
