import { defineValidator, Pod } from 'gatehouse';

export default defineValidator({
  on: [Pod],
  validate({ name, deny }) {
    if (!/kuku/.test(name)) deny('metadata.name', `"${name}" lacks "kuku"; rename the Pod`);
  },
});
