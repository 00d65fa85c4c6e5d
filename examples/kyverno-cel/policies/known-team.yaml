apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: known-team
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE] }
  variables:
    - name: team
      expression: object.metadata.?labels.team.orValue('')
  validations:
    - expression: variables.team != ''
      message: metadata.labels.team is missing; add it
    - expression: variables.team in resource.Get('v1', 'configmaps', 'default', 'teams').data
      messageExpression: >-
        'metadata.labels.team is ' + variables.team + '; use one from the ConfigMap default/teams'
---
apiVersion: policies.kyverno.io/v1
kind: PolicyException
metadata:
  name: old-shop
  namespace: default
spec:
  policyRefs:
    - { kind: ValidatingPolicy, name: known-team }
  matchConditions:
    - { name: by-name, expression: "object.metadata.name.startsWith('old-shop')" }
