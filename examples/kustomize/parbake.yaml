apiVersion: parbake.dev/v1alpha1
kind: Project
bundles:
  - {path: "shop/overlays/{env}", name: shop}
  - {path: queue, namespace: messaging}
defaults:
  helm: 4
  kubeVersion: "1.34"
  components: [components/owner]
  warnings: {deny: true}
environments:
  - name: staging
  - name: production
