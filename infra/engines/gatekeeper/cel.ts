// The templates that have code for the engine K8sNativeValidation.
import * as z from 'zod';
import { problemsOf } from '../../../shared/admission-policies/check.ts';
import { compilePolicy, reads } from '../../../shared/admission-policies/compile.ts';
import {
  conditionSchema,
  validationSchema,
  variableSchema,
} from '../../../shared/admission-policies/schemas.ts';
import { accessReviews } from '../../../shared/cluster/permissions.ts';
import type { CelCode } from '../../../shared/gatekeeper/cel-constraints.ts';
import type { Folder } from '../engine.ts';
import type { Prepared } from './constraint.ts';
import { readPart } from './spec.ts';
import type { Template } from './template.ts';

const celSource = z.strictObject({
  validations: z.array(validationSchema).default([]),
  variables: z.array(variableSchema).default([]),
  matchConditions: z.array(conditionSchema).default([]),
  failurePolicy: z.enum(['Fail', 'Ignore']).default('Fail'),
  // Gatehouse enforces the template itself, with or without a policy in the API server.
  generateVAP: z.boolean().optional(),
});

const PREDEFINED = [
  { name: 'params', expression: 'has(params.spec.parameters) ? params.spec.parameters : null' },
  { name: 'anyObject', expression: 'object != null ? object : oldObject' },
];

export function prepareCel(templates: readonly Template[], folder: Folder): Prepared<CelCode>[] {
  return templates.flatMap((template) => {
    const source = readPart(folder, template, celSource);
    if (!source) return [];
    const code = { ...source, variables: [...PREDEFINED, ...source.variables] };
    for (const {
      path: [list = '', at, ...rest],
      offset,
      message,
    } of problemsOf(code)) {
      const written = Number(at) - (list === 'variables' ? PREDEFINED.length : 0);
      folder.refuse(template.document, message, {
        path: [...template.path, list, written, ...rest],
        offset,
      });
    }
    const policy = compilePolicy(code, undefined, () => {});
    const shows = {
      userInfo: reads(policy, 'request', 'userInfo'),
      namespaceObject: reads(policy, 'namespaceObject'),
    };
    return [{ template, code, shows, access: reads(policy, 'authorizer') ? [accessReviews] : [] }];
  });
}
