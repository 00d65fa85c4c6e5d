apiVersion: policies.kyverno.io/v1
kind: GeneratingPolicy
metadata:
  name: closed-by-default
spec:
  evaluation:
    synchronize: { enabled: true }
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE] }
  generate:
    - expression: >-
        generator.Apply(object.metadata.name, [{
          'apiVersion': dyn('networking.k8s.io/v1'),
          'kind': dyn('NetworkPolicy'),
          'metadata': dyn({'name': 'closed'}),
          'spec': dyn({'podSelector': dyn({}), 'policyTypes': dyn(['Ingress'])})
        }])
