image: registry.example/queue:3.1
port: 4222
