apiVersion: constraints.gatekeeper.sh/v1beta1
kind: OneHostname
metadata:
  name: one-service-per-hostname
spec:
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Service]
