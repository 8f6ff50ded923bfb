apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- configmap_shop_shop-47668c6k28.yaml
- deployment_shop_shop.yaml
