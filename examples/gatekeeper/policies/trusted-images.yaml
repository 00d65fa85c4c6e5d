apiVersion: constraints.gatekeeper.sh/v1beta1
kind: TrustedImages
metadata:
  name: our-images
spec:
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Pod]
    excludedNamespaces: [sandbox-*]
  parameters:
    prefix: registry.example.com/
