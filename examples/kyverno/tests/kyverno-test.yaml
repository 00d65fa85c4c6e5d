apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: platform
policies: [../policies]
resources: [resources.yaml]
values:
  policies:
    - name: one-load-balancer
      rules:
        - { name: count, values: { balancers: [front] } }
results:
  - { policy: pinned-images, rule: no-latest, kind: Deployment, resources: [web], result: fail }
  - { policy: pinned-images, rule: no-latest, kind: Pod, resources: [preview-7], result: skip }
  - { policy: one-load-balancer, rule: count, kind: Service, resources: [second], result: fail }
  - policy: default-team
    rule: from-namespace
    kind: Service
    resources: [second]
    patchedResources: patched.yaml
    result: pass
  - policy: closed-namespaces
    rule: deny-ingress
    kind: Namespace
    resources: [shop]
    generatedResource: generated.yaml
    result: pass
