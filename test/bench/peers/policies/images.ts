import { definePodValidator } from 'gatehouse';

export default definePodValidator({
  validate({ pod, deny }) {
    for (const { container, field } of pod.containers) {
      if (container.image?.endsWith(':latest')) {
        deny(`${field}.image`, `is "${container.image}"; name a version`);
      }
    }
  },
});
