const { Server } = require('node:net');
const { a, Capability, PeprModule } = require('pepr');

// Pepr would listen on every interface, and close an idle connection as the front would.
const { listen } = Server.prototype;
Server.prototype.listen = function onLoopback(port) {
  this.keepAliveTimeout = 0;
  return listen.call(this, port, '127.0.0.1');
};

const capability = new Capability({ name: 'bench', description: 'One policy' });
const creations = capability.When(a.Pod).IsCreated();
const tasks = {
  mutate: () =>
    creations.Mutate((pod) => {
      if (!pod.HasLabel('team')) pod.SetLabel('team', 'platform');
    }),
  validate: () =>
    creations.Validate((pod) =>
      /kuku/.test(pod.Raw.metadata.name) ? pod.Approve() : pod.Deny('bad name'),
    ),
  images: () =>
    creations.Validate((pod) => {
      const { initContainers = [], containers, ephemeralContainers = [] } = pod.Raw.spec;
      const all = [...initContainers, ...containers, ...ephemeralContainers];
      return all.some(({ image }) => image.endsWith(':latest'))
        ? pod.Deny('bad image')
        : pod.Approve();
    }),
};
tasks[process.env.TASK]();

// Pepr waits a random 0 to 3 s before it opens its store. That is not work, so it is not counted.
const { random } = Math;
Math.random = () => 0;
const config = { uuid: 'bench', onError: 'reject', alwaysIgnore: { namespaces: [] } };
const server = new PeprModule({ description: 'bench', pepr: config }, [capability], {
  deferStart: true,
});
Math.random = random;
server.start(Number(process.env.PORT));
