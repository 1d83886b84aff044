validation: 0.923
test: 0.909
