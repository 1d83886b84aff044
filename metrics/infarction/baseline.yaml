validation: 0.952
test: 0.932
