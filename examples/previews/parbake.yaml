apiVersion: parbake.dev/v1alpha1
kind: Project
bundles: [bundles/*]
defaults:
  kubeVersion: "1.34"
  helm: 4
  params: {domain: preview.shop.example}
environments:
  # Previews that are checked in, each a bundle.
  - name: standing
    bundles: [platform, checkout-redesign, search-ranking]
  # One preview. `parbake preview up` sets `preview` and `ttl`.
  - name: on-demand
    bundles: [platform, pull-request]
    params: {preview: trunk, tag: latest, ttl: 2d}
