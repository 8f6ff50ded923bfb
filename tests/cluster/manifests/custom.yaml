apiVersion: bakery.example/v1
kind: Oven
metadata: {name: front, labels: {room: front}}
spec:
  heat: 220
  humidity: 0.4
  fuel: wood
  note: new
  lit: true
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
