apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment_preview-search-ranking_api.yaml
- deployment_preview-search-ranking_database.yaml
- deployment_preview-search-ranking_shop.yaml
- ingress_preview-search-ranking_api.yaml
- namespace_preview-search-ranking.yaml
- role_preview-search-ranking_parbake-secret-database.yaml
- rolebinding_preview-search-ranking_parbake-secret-database.yaml
- runtimeresource_preview-search-ranking_secret-database.yaml
- service_preview-search-ranking_api.yaml
- service_preview-search-ranking_database.yaml
- service_preview-search-ranking_shop.yaml
- serviceaccount_preview-search-ranking_parbake-secret-database.yaml
