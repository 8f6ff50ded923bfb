apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment_preview-trunk_api.yaml
- deployment_preview-trunk_database.yaml
- deployment_preview-trunk_shop.yaml
- ingress_preview-trunk_api.yaml
- namespace_preview-trunk.yaml
- role_preview-trunk_parbake-secret-database.yaml
- rolebinding_preview-trunk_parbake-secret-database.yaml
- runtimeresource_preview-trunk_secret-database.yaml
- service_preview-trunk_api.yaml
- service_preview-trunk_database.yaml
- service_preview-trunk_shop.yaml
- serviceaccount_preview-trunk_parbake-secret-database.yaml
