apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- configmap_ferries_settings.yaml
- overlay_ferries_bank-address.yaml
- role_ferries_parbake-secret-payments.yaml
- rolebinding_ferries_parbake-secret-payments.yaml
- runtimeresource_ferries_secret-payments.yaml
- secret_ferries_printer.yaml
- serviceaccount_ferries_parbake-secret-payments.yaml
