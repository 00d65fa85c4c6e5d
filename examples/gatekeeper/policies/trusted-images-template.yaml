apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: trustedimages
spec:
  crd:
    spec:
      names:
        kind: TrustedImages
      validation:
        openAPIV3Schema:
          type: object
          properties:
            prefix:
              type: string
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package trustedimages

        violation[{"msg": msg}] {
          lists := ["containers", "initContainers", "ephemeralContainers"]
          image := input.review.object.spec[lists[_]][_].image
          not startswith(image, input.parameters.prefix)
          msg := sprintf("%v is not from %v", [image, input.parameters.prefix])
        }
