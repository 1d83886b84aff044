validation: 0.906
test: 0.793
