# One policy for each way of writing a check. The benchmark takes several copies of each.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: named-app }
spec:
  rules:
    - name: label
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        failureAction: Enforce
        message: Say which app this is.
        pattern: { metadata: { labels: { app.kubernetes.io/name: "?*" } } }
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: off-the-host }
spec:
  rules:
    - name: network
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        message: Stay off the node's network.
        pattern:
          { spec: { =(hostNetwork): false, containers: [{ =(ports): [{ X(hostPort): null }] }] } }
    - name: disk
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        message: Stay off the node's disk.
        pattern: { spec: { =(volumes): [{ X(hostPath): null }] } }
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: bounded-memory }
spec:
  rules:
    - name: limit
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        message: Limit each container to 4Gi or less.
        pattern: { spec: { containers: [{ resources: { limits: { memory: ">0 & <=4Gi" } } }] } }
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: unprivileged-user }
spec:
  rules:
    - name: pod-or-containers
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        message: Set runAsNonRoot on the Pod or on each container.
        anyPattern:
          - spec: { containers: [{ securityContext: { runAsNonRoot: true } }] }
          - spec: { securityContext: { runAsNonRoot: true } }
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: pinned-images }
spec:
  rules:
    - name: tag
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        message: Pin {{ element.name }} to a version.
        foreach:
          - list: request.object.spec.[initContainers, containers][]
            pattern: { image: "*:?* & !*:latest | *@sha256:*" }
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: known-ports }
spec:
  rules:
    - name: range
      match: { any: [{ resources: { kinds: [Pod] } }] }
      preconditions:
        all: [{ key: "{{ request.operation }}", operator: AnyIn, value: [CREATE, UPDATE] }]
      validate:
        message: Listen between 1024 and 9999.
        deny:
          conditions:
            any:
              - key: "{{ request.object.spec.containers[].ports[].containerPort }}"
                operator: AnyNotIn
                value: 1024-9999
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: says-when-ready }
spec:
  rules:
    - name: probe
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        message: Give {{ element.name }} a readiness probe.
        foreach:
          - list: request.object.spec.containers
            deny:
              conditions:
                all:
                  [
                    {
                      key: '{{ contains(keys(element), `"readinessProbe"`) }}',
                      operator: Equals,
                      value: false,
                    },
                  ]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: the-standards }
spec:
  rules:
    - name: restricted
      match: { any: [{ resources: { kinds: [Pod] } }] }
      validate:
        failureAction: Enforce
        podSecurity: { level: restricted }
