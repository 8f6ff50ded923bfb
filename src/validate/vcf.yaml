# The `spec` of each kind in services.vcfa.broadcom.com/v2.
# A field whose type VCF does not document takes any value.
ApiExtension:
  type: object
  required: [name, vendor, version, tokenConfig, urlMatchers]
  properties:
    name: &text {type: string}
    vendor: *text
    version: {}
    tokenConfig: {}
    urlMatchers: &matchers
      type: array
      items: {type: object, properties: {urlPattern: *text, urlScope: *text}}
ApiExtensionProxy:
  type: object
  required: [name, vendor, version, rootUrl]
  properties:
    name: *text
    vendor: *text
    version: {}
    rootUrl: *text
    enabled: &flag {type: boolean}
    urlMatchers: &list {type: array}
GlobalRole: &rights
  type: object
  required: [name]
  properties:
    name: *text
    description: *text
    rights: *list
    scope: {type: object, properties: {allTenants: {}}}
Overlay:
  type: object
  required: [data, overlay]
  properties:
    data: {type: object}
    overlay: *text
RdeBundle:
  type: object
  required: [image]
  properties:
    image: {}
RelyingParty:
  type: object
  required: [name, isPublic, redirectUris, selector]
  properties:
    name: *text
    isPublic: *flag
    redirectUris: *list
    selector: {}
RightBundle: *rights
Role:
  type: object
  required: [name]
  properties:
    name: *text
    description: *text
    rights: *list
    organization: {}
SupervisorRegistry:
  type: object
  required: [region, supervisor, endpoint]
  properties:
    region: *text
    supervisor: *text
    endpoint: *text
    certificates: {}
    username: *text
    password: {}
    defaultRegistry: *flag
SupervisorService:
  type: object
  required: [region, supervisor, package]
  properties:
    region: *text
    supervisor: *text
    package: {}
    packageMetadata: {}
    values: {}
    access:
      type: array
      items:
        type: object
        properties:
          type: {type: string, enum: [VSPHERE_POD, VIRTUAL_MACHINE, ANY]}
          managementService: {}
    readyConditions:
      type: array
      items: {type: object, properties: {name: *text, supervisorSelector: {}}}
UserInterfacePlugin:
  type: object
  required: [image]
  properties:
    image: {}
    enabled: *flag
    scope: {}
    allowMultipleVersions: *flag
VcServiceAccount:
  type: object
  required: [username, roleName, groups]
  properties:
    username: *text
    roleName: *text
    groups: *list
    passwordExpires: *flag
    region: *text
    vcenter: {}
    password: {}
VcfaServiceAccount:
  type: object
  required: [clientName, roleName, selector]
  properties:
    clientName: *text
    roleName: *text
    selector: {}
    name: *text
    uri: *text
    softwareId: *text
    softwareVersion: {}
