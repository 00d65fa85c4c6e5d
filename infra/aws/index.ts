export { loadDeployment } from '../config/load.ts';
export type {
  ClusterAccessProps,
  ClusterProps,
  ExemptionProps,
  FunctionProps,
  LabelRequirementProps,
  LabelSelectorProps,
  MatchConditionProps,
} from './entry-props.ts';
export { Gatehouse } from './gatehouse.ts';
export type { GatehouseMetricName, GatehouseMetricOptions } from './metrics.ts';
export type {
  DomainProps,
  GatehouseConfigProps,
  GatehouseFileProps,
  GatehouseProps,
  ThrottleProps,
  VpcIdProps,
  WorkloadKindProps,
} from './props.ts';
export { createStack, createStacks } from './stack.ts';
export type { FleetStackProps, StackDomainProps } from './stack-props.ts';
