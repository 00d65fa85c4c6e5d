apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: pinned-images
spec:
  rules:
    - name: no-latest
      match:
        any:
          - resources: { kinds: [Pod] }
      validate:
        failureAction: Enforce
        message: Give each image a version other than latest.
        pattern:
          spec:
            containers:
              - image: "*:* & !*:latest"
---
apiVersion: kyverno.io/v2
kind: PolicyException
metadata:
  name: previews
  namespace: default
spec:
  exceptions:
    - policyName: pinned-images
      ruleNames: [no-latest, autogen-no-latest]
  match:
    any:
      - resources:
          kinds: [Pod, Deployment]
          names: [preview-*]
