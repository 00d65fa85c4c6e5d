import { statSync } from 'node:fs';
import { join } from 'node:path';
import { CfnResource, type IPolicyValidationPlugin, Stack, Stage, Validations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

const MAX_RESOURCES = 500;
const MAX_TEMPLATE_BYTES = 1_000_000;
const REMEDY = 'put policies in bundles, or split the clusters or functions among several stacks';

/** Fails the synthesis of a stack that CloudFormation would refuse. */
export function checkLimits(scope: Construct): void {
  const stack = Stack.of(scope);
  scope.node.addValidation({ validate: () => resourceProblems(stack) });
  // CDK only warns of the size, and a plugin is its one hook that runs after a template is written.
  Validations.of(scope).addPlugins(sizeCheck(scope));
}

function resourceProblems(stack: Stack): string[] {
  // CDK's own setting, with which an app raises the limit, or lifts it with 0.
  const limit = Number(
    stack.node.tryGetContext('@aws-cdk/core:stackResourceLimit') ?? MAX_RESOURCES,
  );
  const { length } = stack.node
    .findAll()
    .filter((child) => CfnResource.isCfnResource(child) && child.stack === stack);
  if (limit === 0 || length <= limit) return [];
  return [`the stack has ${length} resources, and CloudFormation takes ${limit}; ${REMEDY}`];
}

function sizeCheck(scope: Construct): IPolicyValidationPlugin {
  return {
    name: 'Gatehouse',
    validate() {
      const templatePath = join(Stage.of(scope)?.outdir ?? '', Stack.of(scope).templateFile);
      const { size } = statSync(templatePath);
      if (size <= MAX_TEMPLATE_BYTES) return { success: true, violations: [] };
      const violation = {
        ruleName: 'TemplateSize',
        severity: 'error',
        description: `the template has ${size} bytes, and CloudFormation takes ${MAX_TEMPLATE_BYTES}; set the context @aws-cdk/core:suppressTemplateIndentation to true, ${REMEDY}`,
        violatingResources: [{ constructPath: scope.node.path, templatePath, locations: [] }],
      };
      return { success: false, violations: [violation] };
    },
  };
}
