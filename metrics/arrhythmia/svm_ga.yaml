validation: 0.921
test: 0.846
