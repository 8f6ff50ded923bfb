apiVersion: apps/v1
kind: Deployment
metadata: {name: till, namespace: live, labels: {team: front}}
spec:
  replicas: 2
  selector: {matchLabels: {app: till}}
  template:
    metadata: {labels: {app: till}}
    spec:
      hostNetwork: false
      automountServiceAccountToken: false
      containers: [{name: till, image: "registry.example/till:1", resources: {limits: {memory: 0.5Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: large, namespace: live, labels: {exempt: "yes"}}
spec:
  replicas: 3
  selector: {matchLabels: {app: large}}
  template: {metadata: {labels: {app: large}}, spec: {containers: [{name: large, image: registry.example/large}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: trial, namespace: lab}
spec:
  selector: {matchLabels: {app: trial}}
  template: {metadata: {labels: {app: trial}}, spec: {containers: [{name: trial, image: trial}]}}
---
apiVersion: v1
kind: Service
metadata: {name: till, namespace: live, labels: {team: front}}
spec: {ports: [{name: plain, port: 80}, {name: secure, port: 8443, targetPort: 443}]}
