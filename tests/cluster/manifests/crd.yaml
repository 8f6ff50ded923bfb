apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ovens.bakery.example}
spec:
  group: bakery.example
  scope: Namespaced
  names: {kind: Oven, plural: ovens}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 20}}}
            spec:
              type: object
              required: [heat, fuel, note]
              x-kubernetes-validations:
                - {rule: "self.fuel != 'wood' || self.heat <= 500", fieldPath: .heat}
                - {rule: "!has(self.racks) || self.racks.exists_one(rack, rack.side == 'left')"}
                - {rule: "self.since < timestamp('2040-01-01T00:00:00Z') && self.?humidity.orValue(0.0) >= 0.0"}
                - {rule: "self.fuel == oldSelf.fuel"}
              properties:
                heat: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true}
                humidity: {type: number, maximum: 1}
                fuel: {type: string, enum: [gas, wood], default: gas}
                note: {type: string, nullable: true}
                lit: {type: boolean}
                address: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}
                network: {type: string, format: cidr}
                serial: {type: string, format: uuid}
                bought: {type: string, format: date}
                help: {type: string, format: uri}
                model: {type: string, pattern: '^[[:alpha:]]+[\w-.]*\pN?\z'}
                brand: {type: string, pattern: '(?i)^{?[a-z]+\_\d}?$'}
                since: {type: string, format: date-time}
                photo: {type: string, format: byte}
                door: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+cm$'}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                nothing: {type: object}
                timers: {type: object, maxProperties: 1, additionalProperties: {type: integer}}
                extras:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: {lamp: {type: object, properties: {watts: {type: integer}}}}
                recipes:
                  type: array
                  x-kubernetes-preserve-unknown-fields: true
                  items: {type: object}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                gaps: {type: array, items: {type: integer, nullable: true}}
                racks:
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [level, side]
                  items:
                    type: object
                    required: [level]
                    properties: {level: {type: integer}, side: {type: string, default: left}}
                supply:
                  type: object
                  oneOf: [{required: [mains]}, {required: [bottle]}]
                  properties: {mains: {type: string}, bottle: {type: string}}
                vent:
                  type: object
                  anyOf: [{required: [speed]}, {required: [size]}]
                  properties: {speed: {type: integer, default: 1}, size: {type: integer}}
                manual:
                  type: object
                  x-kubernetes-embedded-resource: true
                  properties: {data: {type: object, additionalProperties: {type: string}}}
