validation: 0.857
test: 0.844
