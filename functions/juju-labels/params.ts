import * as z from 'zod/mini';
import { dnsLabel, labelValue } from '../../shared/index.ts';

const identifier = labelValue.check(z.minLength(1, 'must not be empty'));

export const params = z
  .strictObject({
    namespace: z
      .optional(dnsLabel)
      .check(z.describe("One model's namespace. Without it, the entry serves every model.")),
    modelName: z
      .optional(identifier)
      .check(z.describe("The model's name, without its owner. Give it together with `namespace`.")),
    modelUUID: z
      .optional(identifier)
      .check(
        z.describe(
          "The model's UUID. It is needed for label version 2, unless the model is named `controller`.",
        ),
      ),
    controllerUUID: z
      .optional(identifier)
      .check(
        z.describe(
          "The controller's UUID. It is needed for label version 2 if the model is named `controller`.",
        ),
      ),
    labelVersion: z
      .optional(z.literal([0, 1, 2]))
      .check(z.describe("Juju's label scheme. By default it is read from the namespace's labels.")),
  })
  .check(
    z.superRefine((given, context) => {
      const need = (key: keyof typeof given, message: string) => {
        if (given[key] === undefined) context.addIssue({ code: 'custom', path: [key], message });
      };
      if (Object.keys(given).length === 0) return;
      for (const key of ['namespace', 'modelName'] as const) {
        need(key, 'is required for one model; to serve every model, give no params');
      }
      if (given.modelName === undefined || (given.labelVersion ?? 2) < 2) return;
      const id = given.modelName === 'controller' ? 'controllerUUID' : 'modelUUID';
      need(id, 'is required unless labelVersion is 0 or 1');
    }),
    z.meta({ examples: [{}] }),
  );

export type Params = z.output<typeof params>;
