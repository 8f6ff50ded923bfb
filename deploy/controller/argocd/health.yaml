# A merge patch for Argo CD's ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file health.yaml
data:
  resource.customizations.health.parbake.dev_Overlay: &health |
    local status = obj.status
    if status == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the parbake controller"}
    end
    local health = {Healthy = "Healthy", Unhealthy = "Degraded", Maintenance = "Suspended"}
    return {status = health[status.status] or "Progressing", message = status.message}
  resource.customizations.health.parbake.dev_RuntimeResource: *health
