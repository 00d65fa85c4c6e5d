apiVersion: v1
kind: Pod
metadata: { name: web, labels: { team: payments } }
spec: { containers: [{ name: app, image: "nginx:1.29" }] }
---
apiVersion: v1
kind: Pod
metadata: { name: stray, labels: { team: nobody } }
spec: { containers: [{ name: app, image: "nginx:1.29" }] }
---
apiVersion: v1
kind: Pod
metadata: { name: old-shop }
spec: { containers: [{ name: app, image: "nginx:1.29" }] }
