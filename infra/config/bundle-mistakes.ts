import type { Mistake } from '../yaml/mistakes.ts';
import { type PlannedFunction, readsCluster } from './deployment.ts';
import { lambdasOf, type PlannedLambda } from './lambdas.ts';

/** What keeps the members of a bundle from sharing one Lambda. */
export function mistakesOfBundles(functions: readonly PlannedFunction[]): Mistake[] {
  const strays = functions.filter(({ config }) => config.keepOwnFunction && !config.bundle);
  return [
    ...strays.map((planned) => mistakeOf(planned, 'keepOwnFunction', 'applies only with bundle')),
    ...lambdasOf({ functions })
      .filter(({ bundle }) => bundle)
      .flatMap((lambda) => lambda.owners.flatMap(clashesIn(lambda, functions))),
  ];
}

function clashesIn(
  { name, owners }: PlannedLambda,
  functions: readonly PlannedFunction[],
): (member: PlannedFunction) => Mistake[] {
  const layerOf = ({ bound }: PlannedFunction) => bound.declaration.layer?.name;
  const namesake = functions.find((other) => other.name === name);
  const layer = owners.map(layerOf).find(Boolean);
  const inside = owners.find((other) => other.config.inVpc ?? readsCluster(other));
  const capped = owners.find((other) => other.config.reservedConcurrency);
  return (member) => {
    const found: Mistake[] = [];
    const flag = (key: string, message: string) => found.push(mistakeOf(member, key, message));
    if (namesake)
      flag(
        'bundle',
        `gives the name ${name}, which a function of ${namesake.entry} has; rename one`,
      );
    if (layerOf(member) && layerOf(member) !== layer) {
      flag(
        'bundle',
        `needs the layer ${layerOf(member)}, and ${name} has ${layer}; use another bundle`,
      );
    }
    if (member.config.inVpc === false && inside) {
      flag(
        'inVpc',
        `is false, and ${inside.name} puts ${name} in the VPC; make them agree, or use another bundle`,
      );
    }
    if (capped && !member.config.reservedConcurrency) {
      flag(
        'reservedConcurrency',
        `is not set, and that of ${capped.name} would cap all of ${name}; set it for every member, or for none`,
      );
    }
    return found;
  };
}

function mistakeOf({ entry }: PlannedFunction, key: string, message: string): Mistake {
  return { path: ['functions', entry, key], message };
}
