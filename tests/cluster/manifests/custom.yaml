apiVersion: bakery.example/v1
kind: Oven
metadata: {name: front, labels: {room: front}}
spec:
  heat: 220
  humidity: 0.4
  fuel: wood
  note: new
  lit: true
  address: 192.0.2.9
  network: 192.0.2.0/24
  serial: 0f8fad5b-d9cb-469f-a165-70867728950e
  bought: "2029-06-30"
  help: https://bakery.example/help
  model: Deck-2.1
  brand: "{Hearth_4}"
  since: "2030-01-31T12:00:00+01:00"
  photo: AAEC
  door: 60cm
  anything: {a: [1]}
  nothing: {}
  timers: {bread: 40}
  extras: {lamp: {watts: 25}, bell: loud}
  recipes: [{flour: 500}]
  tags: [stone, ""]
  gaps: [1]
  racks: [{level: 1}, {level: 1, side: right}]
  supply: {mains: street, bottle: null}
  vent: {speed: 2}
  manual:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: manual, labels: {page: one}}
    data: {text: preheat}
