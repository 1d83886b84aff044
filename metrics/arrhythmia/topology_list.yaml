validation: 0.897
test: 0.791
