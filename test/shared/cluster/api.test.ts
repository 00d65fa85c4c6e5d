import { expect, test } from 'vitest';
import { createClusterClient } from '../../../shared/cluster/client.ts';
import { describeError } from '../../../shared/errors/describe.ts';
import { Pod } from '../../../shared/index.ts';
import { pod } from '../../harness/objects.ts';

test("a failed call to a webhook is reported without the token in that webhook's URL", async () => {
  const message =
    'failed calling webhook: Post "https://gateway/fn/prod/the-token?timeout=10s": EOF';
  const transport = async () => ({ status: 500, body: JSON.stringify({ message }) });
  const client = createClusterClient(transport, new AbortController().signal);
  const error = await client.create(Pod, pod({ name: 'a', namespace: 'b' })).catch(describeError);
  expect(error).toContain('Post "https://gateway/…": EOF');
});
