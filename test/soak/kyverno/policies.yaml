apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: name-a-team }
spec:
  rules:
    - name: team-label
      match:
        any: [{ resources: { kinds: [Pod] } }]
      validate:
        failureAction: Enforce
        message: "<{{ request.object.metadata.name }}> has no team"
        pattern:
          metadata:
            labels: { team: "?*" }
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: mark-own-images }
spec:
  rules:
    - name: pull-and-mark
      match:
        any: [{ resources: { kinds: [Pod] } }]
      mutate:
        patchStrategicMerge:
          metadata:
            annotations:
              example.com/seen-as: "{{ request.object.metadata.name }}"
          spec:
            containers:
              - (image): ghcr.io/acme/*
                imagePullPolicy: Always
