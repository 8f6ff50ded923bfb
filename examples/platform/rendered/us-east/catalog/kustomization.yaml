apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- cronjob_catalog_reindex-english.yaml
- deployment_catalog_catalog.yaml
- namespace_catalog.yaml
- role_catalog_parbake-secret-catalog-database.yaml
- role_postgres_parbake-secret-catalog-database.catalog.yaml
- rolebinding_catalog_parbake-secret-catalog-database.yaml
- rolebinding_postgres_parbake-secret-catalog-database.catalog.yaml
- runtimeresource_catalog_secret-catalog-database.yaml
- service_catalog_catalog.yaml
- serviceaccount_catalog_parbake-secret-catalog-database.yaml
