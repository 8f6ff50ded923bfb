apiVersion: parbake.dev/v1alpha1
kind: OverridePolicy
metadata:
  name: previews
spec:
  charts: [preview]
  values:
    api: {resources: {limits: {cpu: 500m, memory: 256Mi}}}
  runtime:
    domain: {param: domain}
    database.password: {generate: {length: 32}}
  required: [preview.name, preview.lifetime, api.image.tag]
  computed:
    api.host: >-
      lambda values: f"{dns_label(values['preview']['name'] + '-api')}.{values['domain']}"
    api.databaseUrl: '"postgres://shop:{}@database/shop".format(url_escape(get("database.password")))'
    shop.apiUrl: '"https://" + get("api.host")'
    admin.apiUrl: '"https://" + get("api.host")'
  nonOverridable: ["*.image.repository", "*.resources", api.databaseUrl]
  extendable: [preview.lifetime, "*.image.tag"]
