apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: default-team
spec:
  rules:
    - name: from-namespace
      match:
        any:
          - resources: { kinds: [Service] }
      mutate:
        patchStrategicMerge:
          metadata:
            labels:
              +(team): "{{ request.namespace }}"
