apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment_preview-checkout-redesign_admin.yaml
- deployment_preview-checkout-redesign_api.yaml
- deployment_preview-checkout-redesign_database.yaml
- deployment_preview-checkout-redesign_shop.yaml
- ingress_preview-checkout-redesign_api.yaml
- namespace_preview-checkout-redesign.yaml
- role_preview-checkout-redesign_parbake-secret-database.yaml
- rolebinding_preview-checkout-redesign_parbake-secret-database.yaml
- runtimeresource_preview-checkout-redesign_secret-database.yaml
- service_preview-checkout-redesign_admin.yaml
- service_preview-checkout-redesign_api.yaml
- service_preview-checkout-redesign_database.yaml
- service_preview-checkout-redesign_shop.yaml
- serviceaccount_preview-checkout-redesign_parbake-secret-database.yaml
