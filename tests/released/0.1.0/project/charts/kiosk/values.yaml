title: Kiosk
operator: nobody
build: none
host: ""
pin: ""
screen: {width: 640, height: 480}
