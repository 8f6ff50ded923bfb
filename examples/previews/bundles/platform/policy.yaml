apiVersion: parbake.dev/v1alpha1
kind: OverridePolicy
metadata:
  name: previews
spec:
  charts: [preview]
  values:
    api: {resources: {limits: {cpu: 500m, memory: 256Mi}}}
  required: [preview.name, preview.lifetime, domain, api.image.tag, database.password]
  computed:
    api.host: '"{}-api.{}".format(dns_label(get("preview.name")), get("domain"))'
    api.databaseUrl: '"postgres://shop:{}@database/shop".format(url_escape(get("database.password")))'
    shop.apiUrl: '"https://" + get("api.host")'
    admin.apiUrl: '"https://" + get("api.host")'
  nonOverridable: ["*.image.repository", "*.resources", api.databaseUrl]
  extendable: [preview.lifetime, "*.image.tag"]
