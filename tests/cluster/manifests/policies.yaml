{apiVersion: v1, kind: Namespace, metadata: {name: live, labels: {tier: live}, annotations: {registry: registry.example}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {tier: lab}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: live, labels: {role: limits}}, data: {most: "3"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: stricter, namespace: live, labels: {role: limits}}, data: {most: "2"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ports, namespace: lab}, data: {allowed: "80,443"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
    excludeResourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ["*"], resources: [deployments], resourceNames: [large]}]
  matchConditions: [{name: scales, expression: has(object.spec.replicas)}]
  variables:
    - {name: most, expression: int(params.data.most)}
    - {name: fits, expression: object.spec.replicas <= variables.most}
    - {name: unused, expression: params.data.absent}
  validations: [{expression: has(variables.most) && variables.fits, messageExpression: "'at most %d replicas'.format([variables.most])"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny]
  paramRef: {selector: {matchLabels: {role: limits}}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pods}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments, daemonsets]}]
  variables: [{name: pod, expression: object.spec.template.spec}]
  validations:
    - expression: variables.pod.containers.all(c, c.image.startsWith(namespaceObject.metadata.annotations.registry + '/'))
    - expression: variables.pod.containers.all(c, c.imagePullPolicy != 'Always')
    - expression: variables.pod.containers.all(c, quantity(c.resources.limits.memory).isLessThan(quantity('1Gi')))
    - expression: "!has(variables.pod.hostNetwork) && variables.pod.?automountServiceAccountToken.orValue(true) == false"
    - expression: object.metadata.?labels.?team.orValue('') != '' && request.namespace == 'live'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pods}
spec:
  policyName: pods
  validationActions: [Deny, Audit]
  matchResources:
    namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [lab]}]}
    objectSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ports}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services], scope: Namespaced}]
  validations:
    - expression: object.spec.ports.all(p, string(p.targetPort) in params.data.allowed.split(','))
    - expression: object.metadata.labels.team != 'lab'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ports}
spec: {policyName: ports, validationActions: [Deny], paramRef: {name: ports, namespace: lab, parameterNotFoundAction: Deny}}
