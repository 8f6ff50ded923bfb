crossings: 12
