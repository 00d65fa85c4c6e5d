apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: app, image: "nginx:latest" }]
---
apiVersion: v1
kind: Pod
metadata: { name: preview-7, namespace: shop }
spec:
  containers: [{ name: app, image: "nginx:latest" }]
---
apiVersion: v1
kind: Service
metadata: { name: second, namespace: shop }
spec: { type: LoadBalancer, ports: [{ port: 443 }] }
