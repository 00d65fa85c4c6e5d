# An ingress controller's configuration: hosts, paths, TLS and a few annotations.
apiVersion: gatehouse.dev/v1alpha1
kind: HAProxyTemplateConfig
metadata:
  name: haproxy
  namespace: haproxy
spec:
  watchedResources:
    ingresses:
      apiVersion: networking.k8s.io/v1
      resources: ingresses
      fieldSelector: spec.ingressClassName=haproxy
      enableValidationWebhook: true
    services:
      apiVersion: v1
      resources: services
      enableValidationWebhook: true
    endpoints:
      apiVersion: discovery.k8s.io/v1
      resources: endpointslices
      indexBy: [metadata.namespace, "metadata.labels['kubernetes.io/service-name']"]
    secrets:
      apiVersion: v1
      resources: secrets
      fieldSelector: type=kubernetes.io/tls
      enableValidationWebhook: true

  templatingSettings:
    extraContext:
      httpAddress: ":8080"
      httpsAddress: ":8443"

  haproxyConfig:
    template: |
      global
        default-path config
        log stdout format raw local0

      defaults
        mode http
        log global
        option httplog
        option forwardfor
        timeout connect 5s
        timeout client 30s
        timeout server 30s
        # An EndpointSlice may hold 099.0.0.1, which HAProxy would look up as a name, and not start.
        default-server init-addr none

      frontend ingress
        bind {{ httpAddress | quote }}
      {%- if capabilities.features.openssl %}
        bind {{ httpsAddress | quote }} ssl crt-list certificates.list strict-sni alpn h2,http/1.1
      {%- endif %}
        http-request set-header X-Forwarded-Proto %[ssl_fc,iif(https,http)]
        # The longest key of routes.map wins: for the host, else its wildcard, else any host.
        http-request set-var(txn.host) req.hdr(host),field(1,:),field(1,/),lower
        http-request set-var(txn.path) path,concat(/?)
        http-request set-var(txn.route) var(txn.host),concat(,txn.path),map_beg(routes.map)
        http-request set-var(txn.route,ifnotset) 'var(txn.host),regsub("^[^.]+",*),concat(,txn.path),map_beg(routes.map)'
        http-request set-var(txn.route,ifnotset) str(*),concat(,txn.path),map_beg(routes.map)
        use_backend %[var(txn.route)]
        default_backend not-found

      backend not-found
        http-request return status 404
      {% render "backends" %}

  maps:
    # A request's key is its host, its path and "/?". No path holds a "?", so a key that ends in
    # one matches exactly, and any other matches whole segments.
    routes.map:
      template: |-
        {%- for ingress in resources.ingresses -%}
          {%- assign meta = ingress.metadata -%}
          {%- for rule in ingress.spec.rules -%}
            {%- for route in rule.http.paths -%}
              {%- assign service = route.backend.service -%}
              {%- unless service -%}
                {%- warn ingress, "spec.rules: a path whose backend is not a Service gets no route" -%}
                {%- continue -%}
              {%- endunless -%}
              {%- assign path = route.path | default: "/" -%}
              {%- unless path | matches: "^/[!->@-~]*$" -%}
                {%- fail path | json | prepend: "spec.rules: the path " | append: " must start with / and hold no space, ? or character outside ASCII; percent-encode them" -%}
              {%- endunless -%}
              {%- assign end = path | slice: -1 -%}
              {{- rule.host | default: "*" }}{{ path -}}
              {%- if route.pathType == "Exact" %}/?{% elsif end != "/" %}/{% endif %} {{ meta.namespace }}_{{ meta.name }}_{{ service.name }}_{{ service.port.name | default: service.port.number }}
        {% endfor -%}
          {%- endfor -%}
          {%- if meta.annotations %}{% render "foreign-annotations", object: ingress %}{% endif -%}
          {%- if ingress.spec.defaultBackend -%}
            {%- warn ingress, "spec.defaultBackend: is ignored; add a rule with the path /" -%}
          {%- endif -%}
        {%- endfor -%}

  files:
    certificates.list:
      template: |-
        {%- for ingress in resources.ingresses -%}
          {%- for tls in ingress.spec.tls -%}
            {%- assign secret = resources.secrets | get_single: ingress.metadata.namespace, tls.secretName -%}
            {%- if secret.data["tls.crt"] == blank -%}
              {%- warn ingress, tls.secretName | json | prepend: "spec.tls: there is no certificate in a TLS Secret " | append: " yet" -%}
              {%- continue -%}
            {%- endif -%}
            {%- capture name %}{{ secret.metadata.namespace }}_{{ secret.metadata.name }}.pem{% endcapture -%}
            {%- file name -%}
        {{ secret.data["tls.crt"] | base64_decode }}
        {{ secret.data["tls.key"] | base64_decode }}
        {% endfile -%}
        {{ name }} {{ tls.hosts | join: " " }}
        {% endfor -%}
        {%- endfor -%}

  templateSnippets:
    # One backend for each Service port of each Ingress, so that annotations stay with their Ingress.
    backends:
      template: |-
        {%- for ingress in resources.ingresses -%}
          {%- assign meta = ingress.metadata -%}
          {%- assign written = " " -%}
          {%- for rule in ingress.spec.rules -%}
            {%- for route in rule.http.paths -%}
              {%- assign wanted = route.backend.service -%}
              {%- assign portKey = wanted.port.name | default: wanted.port.number -%}
              {%- capture name %} {{ meta.namespace }}_{{ meta.name }}_{{ wanted.name }}_{{ portKey }}
        {% endcapture -%}
              {%- if wanted == nil or written contains name %}{% continue %}{% endif -%}
              {%- assign written = written | append: name %}
        backend{{ name -}}
              {%- if meta.annotations %}{% render "annotations", notes: meta.annotations %}{% endif -%}
              {%- assign service = resources.services | get_single: meta.namespace, wanted.name -%}
              {%- assign port = nil -%}
              {%- for offered in service.spec.ports -%}
                {%- if offered.protocol == "UDP" %}{% continue %}{% endif -%}
                {%- if offered.port == portKey or offered.name == portKey %}{% assign port = offered %}{% endif -%}
              {%- endfor -%}
              {%- unless port -%}
                {%- warn ingress, "spec.rules: there is no Service " | append: wanted.name | append: " with the port " | append: portKey | append: " yet" -%}
                {%- continue -%}
              {%- endunless -%}
              {%- if service.metadata.annotations %}{% render "service-annotations", notes: service.metadata.annotations %}{% render "foreign-annotations", object: service %}{% endif -%}
              {%- assign slices = resources.endpoints | fetch: meta.namespace, wanted.name -%}
              {%- assign portName = port.name | default: "" -%}
              {%- for slice in slices -%}
                {%- if slice.addressType == "FQDN" %}{% continue %}{% endif -%}
                {%- for target in slice.ports -%}
                  {%- unless target.name == portName and target.port > 0 and target.port < 65536 %}{% continue %}{% endunless -%}
                  {%- for endpoint in slice.endpoints -%}
                    {%- if endpoint.conditions.ready != false %}  server {{ slice.metadata.name }}_{{ forloop.index }} {{ endpoint.addresses[0] }}:{{ target.port }}
        {% endif -%}
                  {%- endfor -%}
                {%- endfor -%}
              {%- endfor -%}
            {%- endfor -%}
          {%- endfor -%}
        {%- endfor -%}

    # Whoever may write an annotation chooses its text, so each goes through `quote`.
    annotations:
      template: |-
        {%- assign value = notes["haproxy.gatehouse.dev/balance"] -%}
        {%- if value %}  balance {{ value | quote }}
        {% endif -%}
        {%- assign value = notes["haproxy.gatehouse.dev/timeout-server"] -%}
        {%- if value %}  timeout server {{ value | quote }}
        {% endif -%}
        {%- assign value = notes["haproxy.gatehouse.dev/ssl-redirect"] -%}
        {%- if value == "true" %}  http-request redirect scheme https code 308 unless { ssl_fc }
        {% elsif value and value != "false" -%}
          {%- fail value | json | prepend: "haproxy.gatehouse.dev/ssl-redirect: " | append: ' must be "true" or "false"' -%}
        {%- endif -%}
        {%- assign value = notes["haproxy.gatehouse.dev/maintenance-message"] -%}
        {%- if value != blank %}  http-request return status 503 content-type text/plain string {{ value | quote }}
        {% endif -%}

    service-annotations:
      template: |-
        {%- assign value = notes["haproxy.gatehouse.dev/max-connections"] -%}
        {%- if value -%}
          {%- unless value | matches: "^[0-9]{1,9}$" -%}
            {%- fail value | json | prepend: "haproxy.gatehouse.dev/max-connections: " | append: " must be a whole number" -%}
          {%- endunless %}  default-server maxconn {{ value }}
        {% endif -%}

    # Other HAProxy controllers act on these. Without one that restricts access, a backend would be open.
    foreign-annotations:
      template: |-
        {%- for note in object.metadata.annotations -%}
          {%- assign key = note[0] -%}
          {%- unless key | matches: "^(haproxy(.org|.com|-haptic.org|-ingress.github.io)|ingress.kubernetes.io)/" %}{% continue %}{% endunless -%}
          {%- capture text %}{{ object.kind }} {{ object.metadata.name }}: the annotation {{ key }} is not implemented{% endcapture -%}
          {%- if key | matches: "(allow|deny|white|black)-?list|auth|client-ca|config-(snippet|backend|frontend)|rate-limit-r|limit-(rps|connections)|route-acl|jwt|api-key|hmac|waf" -%}
            {%- reject object, text | append: ", so access would not be restricted; add it to the templates, or remove it" -%}
          {%- else -%}
            {%- warn object, key | append: ": is not implemented, and has no effect" -%}
          {%- endif -%}
        {%- endfor -%}

  validationTests:
    _global:
      fixtures:
        services:
          - metadata: { namespace: shop, name: web }
            spec: { ports: [{ name: http, port: 80 }] }
        endpoints:
          - metadata: { namespace: shop, name: web-a, labels: { kubernetes.io/service-name: web } }
            addressType: IPv4
            ports: [{ name: http, port: 8080 }]
            endpoints:
              - { addresses: [10.0.0.1] }
              - { addresses: [10.0.0.2], conditions: { ready: false } }
    routing:
      description: A path leads to the ready endpoints of its Service
      fixtures:
        ingresses:
          - metadata: { namespace: shop, name: store }
            spec: &store
              rules:
                - host: shop.example.com
                  http:
                    paths:
                      - path: /cart
                        pathType: Prefix
                        backend: { service: { name: web, port: { number: 80 } } }
      assertions:
        - type: haproxy_valid
        - type: deterministic
        - {
            type: equals,
            target: "map:routes.map",
            expected: "shop.example.com/cart/ shop_store_web_80\n",
          }
        - { type: match_order, patterns: ["^backend shop_store_web_80$", '10\.0\.0\.1:8080$'] }
        - { type: match_count, pattern: "^  server ", expected: 1 }
        - { type: not_contains, pattern: '10\.0\.0\.2' }
        - { type: jsonpath, jsonpath: "{.resources.ingresses[0].metadata.name}", expected: store }
    wrong-annotation:
      fixtures:
        ingresses:
          - metadata:
              namespace: shop
              name: store
              annotations: { haproxy.gatehouse.dev/ssl-redirect: "yes" }
            spec: *store
      assertions:
        - { type: contains, target: rendering_error, pattern: must be "true" or "false" }
    foreign-authentication:
      description: A backend that asks for a password is never served without one
      fixtures:
        ingresses:
          - metadata:
              namespace: shop
              name: store
              annotations: { haproxy.org/auth-type: basic-auth }
            spec: *store
      assertions:
        - { type: contains, target: rendering_error, pattern: access would not be restricted }
