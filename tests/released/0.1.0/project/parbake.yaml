apiVersion: parbake.dev/v1alpha1
kind: Project
metadata: {name: ferries}
bundles: [bundles/*]
output: rendered
validate: "on"
schemas: [schemas]
unresolved: fail
deferTo: parbake
defaults:
  values: ["values/{env}/{bundle}.yaml"]
  resources: [facts]
  params: {season: winter}
environments:
  - name: live
    context: test
    params: {season: summer, build: b17}
  - name: trial
    bundles: [timetable]
    kubeVersion: "1.33"
    unresolved: defer
    deferTo: vcf
