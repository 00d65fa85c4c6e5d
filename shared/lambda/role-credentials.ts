// In an artifact this stands in for the AWS SDK's default credential chain. Lambda puts the role's
// credentials in the environment, and the chain's other links are a third of the code to load.
import { fromEnv } from '@aws-sdk/credential-provider-env';

export const defaultProvider = fromEnv;
