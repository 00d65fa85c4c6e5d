apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: { name: trustedsource }
spec:
  crd:
    spec:
      names: { kind: TrustedSource }
      validation:
        openAPIV3Schema:
          type: object
          properties:
            prefixes: { type: array, items: { type: string } }
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package trustedsource

        trusted(image) {
          startswith(image, input.parameters.prefixes[_])
        }

        violation[{"msg": msg}] {
          pod := input.review.object
          image := pod.spec.containers[_].image
          not trusted(image)
          msg := sprintf("<%v> pulls %v", [pod.metadata.name, image])
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: TrustedSource
metadata: { name: own-images }
spec:
  match:
    kinds: [{ apiGroups: [""], kinds: [Pod] }]
  parameters:
    prefixes: [ghcr.io/acme/]
