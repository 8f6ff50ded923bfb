apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- configmap_ferries_deck-values.yaml
- configmap_ferries_quay.yaml
- configmap_ferries_tides.yaml
- role_ferries_parbake-secret-quay.yaml
- rolebinding_ferries_parbake-secret-quay.yaml
- runtimeresource_ferries_secret-quay.yaml
- serviceaccount_ferries_parbake-secret-quay.yaml
