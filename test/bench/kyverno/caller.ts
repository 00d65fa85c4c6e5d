// Calls an artifact's handler in a loop, with no network between, and reports the process's CPU.
const loading = import(process.env.ARTIFACT);

process.on('message', async ({ event, times }) => {
  const { handler } = await loading;
  const before = process.cpuUsage();
  let result;
  for (let sent = 0; sent < times; sent++) result = await handler({ ...event });
  const { user, system } = process.cpuUsage(before);
  process.send({ microseconds: (user + system) / times, answer: result.body });
});
