validation: 0.858
test: 0.832
