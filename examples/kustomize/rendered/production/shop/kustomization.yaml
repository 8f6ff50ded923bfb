apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- configmap_shop_shop-hf678c7m2b.yaml
- deployment_shop_shop.yaml
