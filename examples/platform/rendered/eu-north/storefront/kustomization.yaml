apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- configmap_storefront_catalog-ca.yaml
- configmap_storefront_telemetry.yaml
- deployment_storefront_storefront.yaml
- ingress_storefront_storefront.yaml
- namespace_storefront.yaml
- service_storefront_storefront.yaml
