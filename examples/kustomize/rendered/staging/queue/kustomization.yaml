apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- configmap_messaging_orders-connection.yaml
- deployment_messaging_orders.yaml
- service_messaging_orders.yaml
