import { expect, test } from 'vitest';
import { Pod } from '../../../shared/index.ts';
import { pod } from '../../harness/objects.ts';
import { startGatehouse } from '../../harness/processes.ts';
import {
  account,
  call,
  clusters,
  create,
  deployed,
  editWebhook,
  installed,
  keep,
  on,
  operate,
  secret,
} from './fleet.ts';

export function testRotate() {
  test('2,000 writes run through an interrupted and resumed rotation, and none is refused', {
    timeout: 400_000,
  }, async () => {
    const { token: old } = await secret('callers/prod');
    const refused = [];
    let written = 0;
    let rotating = true;
    const writer = async () => {
      while (rotating || written < 2000) {
        const object = pod({ name: `kuku-${written++}`, namespace: 'default' });
        await clusters.prod.client.create(Pod, object).catch((error) => refused.push(error.cause));
      }
    };
    const writers = [writer(), writer()];
    await expect.poll(() => written).toBeGreaterThan(20);

    for (const step of ['staging a new token', 'waiting']) {
      const interrupted = startGatehouse(['rotate', ...on('prod'), '--config', deployed.file], {
        env: account.cliEnv,
      });
      await interrupted.until(
        async () => interrupted.stdout.includes(step) && (await secret('callers/prod')).next,
      );
      keep(await interrupted.stop());
    }
    const { next } = await secret('callers/prod');
    const finished = await operate('rotate', 'prod', '--grace', '2');
    // Instances that start now have never seen the old token.
    account.gateway.deploy(deployed.routes(account.functionEnv));
    const atEnd = written;
    await expect.poll(() => written).toBeGreaterThan(atEnd + 20);
    rotating = false;
    await Promise.all(writers);

    expect(finished).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Rotated. The old token stops working within a minute.\n'),
    });
    expect(refused).toEqual([]);
    expect(await secret('callers/prod')).toEqual({ token: next });
    expect((await call(`pod-naming/prod/${old}`)).status).toBe(401);
  });

  test('keeps the old token if something puts it back in the cluster', async () => {
    const [{ webhooks }] = await installed('prod');
    const rotation = startGatehouse(
      ['rotate', ...on('prod'), '--grace', '5', '--config', deployed.file],
      { env: account.cliEnv },
    );
    await rotation.until(() => rotation.stdout.includes('waiting'));
    await editWebhook((webhook) => Object.assign(webhook, webhooks[0]));
    expect(keep(await rotation.done)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('put the old token back'),
    });
    expect(await create('prod', pod('kuku-x'))).toMatchObject({ code: 0 });
    expect(await operate('doctor', 'prod')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('a rotation is unfinished'),
    });
    await secret('callers/prod');
  });
}
