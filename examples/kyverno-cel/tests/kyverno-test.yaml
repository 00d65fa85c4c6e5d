apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: known-team
policies: [../policies/known-team.yaml]
resources: [pods.yaml]
context: context.yaml
results:
  - { policy: known-team, isValidatingPolicy: true, kind: Pod, resources: [web], result: pass }
  - { policy: known-team, isValidatingPolicy: true, kind: Pod, resources: [stray], result: fail }
  - { policy: known-team, isValidatingPolicy: true, kind: Pod, resources: [old-shop], result: skip }
