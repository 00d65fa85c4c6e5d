import { STS } from '@aws-sdk/client-sts';
import { expect, test, vi } from 'vitest';
import { stackAddress } from '../../../infra/operate/stack-address.ts';
import { describeWith, programPath } from '../../harness/parts.ts';
import { freePort } from '../../harness/ports.ts';
import { start } from '../../harness/processes.ts';

const role = 'arn:aws:iam::111122223333:role/operator';

describeWith(['moto'], "a stack's role", () => {
  test('is assumed for that stack, and for no other', async ({ onTestFinished }) => {
    const port = await freePort();
    const moto = start(programPath('moto_server'), ['-H', '127.0.0.1', '-p', String(port)]);
    onTestFinished(() => moto.stop());
    await moto.until(() => moto.stderr.includes('Running on'));
    vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${port}`);
    const fleet = { name: 'platform', stacks: { canary: {}, eu: { role, region: 'eu-west-1' } } };
    const callerIn = async (stack) =>
      (await new STS(stackAddress(fleet, stack).aws).getCallerIdentity()).Arn;
    expect(await callerIn('eu')).toBe('arn:aws:sts::111122223333:assumed-role/operator/gatehouse');
    expect(await callerIn('canary')).toContain('::123456789012:');
  });
});
