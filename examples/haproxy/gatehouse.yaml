name: edge
functions:
  haproxy-resources:
    params: &haproxy { namespace: haproxy, name: haproxy }
    sendSecrets: true
    # The templates read no other Secrets, so no others need leave the cluster.
    matchConditions:
      - name: tls-secrets-only
        expression: >-
          request.kind.kind != 'Secret' ||
          (object == null ? oldObject : object).type == 'kubernetes.io/tls'
  haproxy-config:
    params: *haproxy
  haproxy-publish:
    params: *haproxy
    # So that a new certificate wakes the job. Only TLS Secrets are sent for that.
    sendSecrets: true
