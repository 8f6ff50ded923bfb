screen: {height: 600}
